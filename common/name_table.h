/* GLib's hash table, keyed by names that it owns. Not for the plugin, which loads no GLib. */
#pragma once

#include <glib.h>

/* free_value may be NULL. */
static inline GHashTable *name_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

/* For a table that is a set. False if the name was in it already. */
static inline gboolean name_table_add(GHashTable *table, const char *name)
{
    return g_hash_table_add(table, g_strdup(name));
}

/* For a table that frees its values with g_free(). The value is all zeros if it is new. */
static inline void *name_table_entry(GHashTable *table, const char *name, size_t size)
{
    void *value = g_hash_table_lookup(table, name);
    if (!value)
        g_hash_table_insert(table, g_strdup(name), value = g_malloc0(size));
    return value;
}
