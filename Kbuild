# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
NICAM_VERSION ?= $(shell sed -n 's/^VERSION *[:?]*= *//p' $(src)/Makefile)

ccflags-y := -I$(src)/driver -I$(src)/include -I$(src) -DNICAM_VERSION='"$(NICAM_VERSION)"'

obj-m := nicam.o
nicam-y := $(addprefix driver/,account.o answer.o fdinfo.o handler.o main.o peer.o poller.o)
nicam-y += $(addprefix driver/,port.o queue.o route.o run.o segment.o socket.o trace.o xmit.o)
nicam-y += $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/firmware/*.c)))
