/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_SOCKET_H
#define NICAM_DRIVER_SOCKET_H

struct nicam_port;

/* Takes a reference to the caller's socket, and hooks its receive path. */
int nicam_socket_adopt(struct nicam_port *port, int fd);
/* Makes the socket an ordinary one again. On return no CPU is in the hook for this port. */
void nicam_socket_detach(struct nicam_port *port);
/* Drops the reference, once nothing sends any more. */
void nicam_socket_put(struct nicam_port *port);

#endif
