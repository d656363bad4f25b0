/* Checking a pool's configuration, and filling in its defaults. */
#ifndef ROUSE_POOL_CONFIG_H
#define ROUSE_POOL_CONFIG_H

#include <rouse/pool.h>

/* `given` may be NULL, or from an older or newer header. Fails with a message. */
int config_resolve(const rouse_pool_config *given, rouse_pool_config *config);

#endif
