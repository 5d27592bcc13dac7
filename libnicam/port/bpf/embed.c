// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The firmware image, inside the library. Link-time optimisation cannot see into this file. */
#include "image.h"

asm(".section .rodata\n"
    ".balign 8\n"
    ".hidden nicam_image_start, nicam_image_end\n"
    ".globl nicam_image_start, nicam_image_end\n"
    "nicam_image_start: .incbin \"" NICAM_IMAGE_PATH "\"\n"
    "nicam_image_end:\n"
    ".previous");
