#include "plugin/variables.h"

#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *const job_variables[] = {VAR_MEM_LIMIT, VAR_MEM_BUDGET, VAR_MEM_BUDGET_PER_CPU,
                                     VAR_JITTER,    VAR_ATTEMPT,    VAR_LAST_REASON,
                                     NULL};

struct variable_name option_variable(const char *prefix, enum option_id id)
{
    struct variable_name name = {""};
    TEXT_APPEND(name.text, "%s_SLURM_SPANK_OPTION_retryd_%s", prefix, option_specs[id].name);
    for (char *dash; (dash = strchr(name.text, '-'));)
        *dash = '_';
    return name;
}

bool job_env_has(spank_t spank, const char *name)
{
    char value[2];
    return spank_getenv(spank, name, value, sizeof value) != ESPANK_ENV_NOEXIST;
}

int64_t job_env_number(spank_t spank, const char *name)
{
    char value[24] = "";
    spank_getenv(spank, name, value, sizeof value);
    return isdigit((unsigned char)value[0]) ? strtoll(value, NULL, 10) : UNSET;
}

void job_env_set_number(spank_t spank, const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    spank_setenv(spank, name, text, 1);
}
