/* What a fragment of C in the manual may take for granted. */
#define _GNU_SOURCE

#include <rouse/rouse.h>
#include <rouse/web.h>

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
