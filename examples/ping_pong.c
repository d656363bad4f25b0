/* A plain thread and a task pass a number back and forth, over the futex parker and over epoll.
 *
 *     ping_pong [ROUNDS]
 *
 * With ROUSE_SPIN=0 in the environment, the worker parks in nearly every round. */
#include <rouse/rouse.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct table {
    rouse_channel *there;
    rouse_channel *back;
    long rounds;
    long returned;
    long parks;
} table;

static void count_park(void *arg, unsigned index) {
    (void)index;
    ((table *)arg)->parks++;
}

static void *serve(void *arg) {
    table *game = arg;
    for (long ball = 0, answer; ball < game->rounds; ball++) {
        if (rouse_channel_send(game->there, &ball, ROUSE_FOREVER) != 0 ||
            rouse_channel_recv(game->back, &answer, ROUSE_FOREVER) != 0)
            break;
        game->returned += answer == ball;
    }
    rouse_channel_close(game->there);
    return NULL;
}

static int return_balls(void *arg) {
    table *game = arg;
    for (long ball; rouse_channel_recv(game->there, &ball, ROUSE_FOREVER) == 0;)
        rouse_channel_send(game->back, &ball, ROUSE_FOREVER);
    return 0;
}

static bool play(bool enable_io, long rounds) {
    table game = {.rounds = rounds};
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.use_current_thread = true;
    config.enable_io = enable_io;
    config.on_thread_park = count_park;
    config.hook_arg = &game;
    rouse_pool *pool = NULL;
    pthread_t thread;
    if (rouse_pool_create(&pool, &config) == 0 &&
        rouse_channel_create(&game.there, sizeof(long), ROUSE_UNBOUNDED) == 0 &&
        rouse_channel_create(&game.back, sizeof(long), ROUSE_UNBOUNDED) == 0 &&
        pthread_create(&thread, NULL, serve, &game) == 0) {
        rouse_time start = rouse_now();
        rouse_block_on(pool, return_balls, &game);
        rouse_channel_close(game.back);
        pthread_join(thread, NULL);
        printf("enable_io = %-5s  %ld rounds  %ld parks  %.2f us/round\n",
               enable_io ? "true" : "false", game.returned, game.parks,
               (double)(rouse_now() - start) / 1e3 / (double)rounds);
    }
    rouse_channel_destroy(game.there);
    rouse_channel_destroy(game.back);
    rouse_pool_destroy(pool);
    return game.returned == rounds;
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
    if (rounds <= 0) {
        fprintf(stderr, "usage: ping_pong [ROUNDS]\n");
        return 2;
    }
    if (play(false, rounds) && play(true, rounds))
        return 0;
    fprintf(stderr, "ping_pong: %s\n", rouse_last_error());
    return 1;
}
