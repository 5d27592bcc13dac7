/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_KVS_H
#define RUN_KVS_H

/* The job's key-value store. As under MPICH's hydra, a put is seen only after the next commit. */
int kvs_put(const char *key, const char *value);
int kvs_commit(void);

/* Returns NULL for an unknown key. The value lasts until the next commit. */
const char *kvs_get(const char *key);

#endif
