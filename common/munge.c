#include "common/munge.h"

#include "common/wire.h"

#include <munge.h>
#include <string.h>

#define AUTO_CONTEXT __attribute__((cleanup(destroy_context)))

static void destroy_context(munge_ctx_t *context)
{
    munge_ctx_destroy(*context);
}

static munge_ctx_t create_context(const struct config *config)
{
    munge_ctx_t context = munge_ctx_create();
    if (context && config->munge_socket[0])
        munge_ctx_set(context, MUNGE_OPT_SOCKET, config->munge_socket);
    return context;
}

static void explain(munge_ctx_t context, munge_err_t status, struct error *error)
{
    const char *detail = context ? munge_ctx_strerror(context) : NULL;
    error_set(error, "MUNGE: %s", detail ? detail : munge_strerror(status));
}

char *munge_wrap(const struct config *config, json_t *message, uid_t reader, struct error *error)
{
    AUTO_CONTEXT munge_ctx_t context = create_context(config);
    AUTO_FREE char *text = wire_encode(message);
    AUTO_FREE char *credential = NULL;
    munge_err_t status = EMUNGE_NO_MEMORY;
    if (context && text) {
        munge_ctx_set(context, MUNGE_OPT_CIPHER_TYPE, MUNGE_CIPHER_AES128);
        munge_ctx_set(context, MUNGE_OPT_ZIP_TYPE, MUNGE_ZIP_NONE);
        munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader);
        status = munge_encode(&credential, context, text, (int)strlen(text));
    }
    char *line = NULL;
    if (status == EMUNGE_SUCCESS && asprintf(&line, "%s\n", credential) >= 0)
        return line;
    explain(context, status, error);
    return NULL;
}

json_t *munge_open(const struct config *config, const char *line, size_t most_bytes, uid_t *sender,
                   struct error *error)
{
    AUTO_CONTEXT munge_ctx_t context = create_context(config);
    AUTO_FREE void *payload = NULL;
    int length = 0;
    int cipher = MUNGE_CIPHER_NONE;
    munge_err_t status =
        context ? munge_decode(line, context, &payload, &length, sender, NULL) : EMUNGE_NO_MEMORY;
    if (status != EMUNGE_SUCCESS) {
        explain(context, status, error);
        return NULL;
    }
    /* A credential may be compressed, so its line's length says too little. */
    if ((size_t)length > most_bytes) {
        error_set(error, WIRE_TOO_LONG);
        return NULL;
    }
    munge_ctx_get(context, MUNGE_OPT_CIPHER_TYPE, &cipher);
    if (cipher == MUNGE_CIPHER_NONE) {
        error_set(error, "the message is not encrypted");
        return NULL;
    }
    return wire_decode(payload ? payload : "", (size_t)length, error);
}
