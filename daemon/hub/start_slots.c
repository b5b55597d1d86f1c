#include "daemon/hub/start_slots.h"

#include "common/text.h"

#include <string.h>

#define BOOKINGS_PER_POOL 50000

struct booking {
    int64_t at_us;
    int64_t interval_us;
    int64_t job_id;
};

/* A pool exists only while one of its bookings can still make another start wait. */
static struct pool {
    struct pool *next;
    int64_t uid;
    char name[POOL_NAME_SIZE];
    struct booking *bookings; /* by time */
    size_t count;
} * pools;

static bool is_spent(const struct booking *booking, int64_t now_us)
{
    return booking->at_us + booking->interval_us <= now_us;
}

static void remove_bookings(struct pool *pool, size_t first, size_t count)
{
    pool->count -= count;
    memmove(pool->bookings + first, pool->bookings + first + count,
            (pool->count - first) * sizeof *pool->bookings);
}

static void forget_the_past(int64_t now_us)
{
    for (struct pool **link = &pools; *link;) {
        struct pool *pool = *link;
        size_t spent = 0;
        while (spent < pool->count && is_spent(&pool->bookings[spent], now_us))
            spent++;
        if (spent == pool->count) {
            *link = pool->next;
            free(pool->bookings);
            free(pool);
            continue;
        }
        if (spent > 0)
            remove_bookings(pool, 0, spent);
        link = &pool->next;
    }
}

static struct pool *find_pool(const struct slot_request *request)
{
    struct pool *pool = pools;
    while (pool && (pool->uid != request->uid || strcmp(pool->name, request->pool) != 0))
        pool = pool->next;
    if (pool || !(pool = calloc(1, sizeof *pool)))
        return pool;
    *pool = (struct pool){pools, request->uid};
    TEXT_COPY(pool->name, request->pool);
    pools = pool;
    return pool;
}

int64_t start_slots_book(const struct slot_request *request, int64_t now_us)
{
    forget_the_past(now_us);
    struct pool *pool = find_pool(request);
    if (!pool || pool->count >= BOOKINGS_PER_POOL)
        return UNSET;
    struct booking booking = {now_us, min64(max64(1, request->interval_us), LONGEST_INTERVAL_US),
                              request->job_id};
    size_t place = 0;
    for (; place < pool->count && booking.at_us + booking.interval_us > pool->bookings[place].at_us;
         place++)
        booking.at_us = max64(booking.at_us, pool->bookings[place].at_us + booking.interval_us);

    int64_t wait_ms = divide_up(booking.at_us - now_us, 1000);
    struct booking *grown = wait_ms > max64(0, request->longest_wait_ms)
                                ? NULL
                                : realloc(pool->bookings, (pool->count + 1) * sizeof booking);
    if (!grown)
        return UNSET;
    pool->bookings = grown;
    memmove(grown + place + 1, grown + place, (pool->count++ - place) * sizeof booking);
    grown[place] = booking;
    return wait_ms;
}

void start_slots_release(int64_t uid, int64_t job_id, int64_t now_us)
{
    for (struct pool *pool = pools; pool; pool = pool->next)
        for (size_t i = pool->uid == uid ? pool->count : 0;
             i > 0 && pool->bookings[i - 1].at_us > now_us; i--)
            if (pool->bookings[i - 1].job_id == job_id)
                remove_bookings(pool, i - 1, 1);
}
