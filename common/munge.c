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

static munge_err_t encode(munge_ctx_t context, const char *text, uid_t reader, char **credential)
{
    munge_ctx_set(context, MUNGE_OPT_CIPHER_TYPE, MUNGE_CIPHER_AES128);
    munge_ctx_set(context, MUNGE_OPT_ZIP_TYPE, MUNGE_ZIP_NONE);
    munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader);
    return munge_encode(credential, context, text, (int)strlen(text));
}

char *munge_convert_here(const struct config *config, bool wraps, const char *text, uid_t *uid,
                         struct error *error)
{
    AUTO_CONTEXT munge_ctx_t context = create_context(config);
    char *result = NULL;
    int length = 0;
    int cipher = MUNGE_CIPHER_NONE;
    munge_err_t status = !context ? EMUNGE_NO_MEMORY
                         : wraps
                             ? encode(context, text, *uid, &result)
                             : munge_decode(text, context, (void **)&result, &length, uid, NULL);
    if (status == EMUNGE_SUCCESS)
        munge_ctx_get(context, MUNGE_OPT_CIPHER_TYPE, &cipher);

    if (status != EMUNGE_SUCCESS)
        explain(context, status, error);
    else if (cipher == MUNGE_CIPHER_NONE)
        error_set(error, "the message is not encrypted");
    else if (!result || (!wraps && strlen(result) != (size_t)length))
        error_set(error, "the message is not JSON");
    else
        return result;
    free(result);
    return NULL;
}

__typeof__(munge_convert_here) *munge_convert = munge_convert_here;

char *munge_wrap(const struct config *config, json_t *message, uid_t reader, struct error *error)
{
    AUTO_FREE char *text = wire_encode(message);
    error_set(error, "out of memory");
    AUTO_FREE char *credential = text ? munge_convert(config, true, text, &reader, error) : NULL;
    char *line = NULL;
    return credential && asprintf(&line, "%s\n", credential) >= 0 ? line : NULL;
}

json_t *munge_open(const struct config *config, const char *line, size_t most_bytes, uid_t *sender,
                   struct error *error)
{
    *sender = (uid_t)-1;
    AUTO_FREE char *text = munge_convert(config, false, line, sender, error);
    /* A credential may be compressed, so its line's length says too little. */
    if (!text || (strlen(text) > most_bytes && !FAIL(error, WIRE_TOO_LONG)))
        return NULL;
    return wire_decode(text, strlen(text), error);
}
