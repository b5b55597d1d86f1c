#include "daemon/hub/start_slots.h"

#include "common/name_table.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define BOOKINGS_PER_POOL 50000

struct booking {
    int64_t at_us;
    int64_t interval_us;
    int64_t uid;
    int64_t job_id;
};

/* Arrays of bookings, by time. A pool is kept only while one of them can make a start wait. */
static GHashTable *pools;

static struct booking *booking_at(GArray *pool, size_t index)
{
    return &g_array_index(pool, struct booking, index);
}

static gboolean forget_the_past(void *name, void *bookings, void *now_us)
{
    (void)name;
    GArray *pool = bookings;
    guint spent = 0;
    while (spent < pool->len &&
           booking_at(pool, spent)->at_us + booking_at(pool, spent)->interval_us <=
               *(int64_t *)now_us)
        spent++;
    return g_array_remove_range(pool, 0, spent)->len == 0;
}

static void free_pool(void *pool)
{
    g_array_unref(pool);
}

static GArray *find_pool(const struct slot_request *request, int64_t now_us)
{
    if (!pools)
        pools = name_table_new(free_pool);
    g_hash_table_foreach_remove(pools, forget_the_past, &now_us);
    g_autofree char *name = g_strdup_printf("%" PRId64 " %s", request->uid, request->pool);
    GArray *pool = g_hash_table_lookup(pools, name);
    if (!pool)
        g_hash_table_insert(pools, g_steal_pointer(&name),
                            pool = g_array_new(FALSE, FALSE, sizeof(struct booking)));
    return pool;
}

int64_t start_slots_book(const struct slot_request *request, int64_t now_us)
{
    GArray *pool = find_pool(request, now_us);
    if (pool->len >= BOOKINGS_PER_POOL)
        return UNSET;
    struct booking booking = {now_us, min64(max64(1, request->interval_us), LONGEST_INTERVAL_US),
                              request->uid, request->job_id};
    guint place = 0;
    for (;
         place < pool->len && booking.at_us + booking.interval_us > booking_at(pool, place)->at_us;
         place++)
        booking.at_us = max64(booking.at_us, booking_at(pool, place)->at_us + booking.interval_us);
    int64_t wait_ms = divide_up(booking.at_us - now_us, 1000);
    if (wait_ms > max64(0, request->longest_wait_ms))
        return UNSET;
    g_array_insert_val(pool, place, booking);
    return wait_ms;
}

static void release(void *name, void *bookings, void *context)
{
    (void)name;
    GArray *pool = bookings;
    const struct booking *ended = context;
    for (guint i = pool->len; i > 0 && booking_at(pool, i - 1)->uid == ended->uid &&
                              booking_at(pool, i - 1)->at_us > ended->at_us;
         i--)
        if (booking_at(pool, i - 1)->job_id == ended->job_id)
            g_array_remove_index(pool, i - 1);
}

void start_slots_release(int64_t uid, int64_t job_id, int64_t now_us)
{
    if (pools)
        g_hash_table_foreach(pools, release, &(struct booking){now_us, 0, uid, job_id});
}
