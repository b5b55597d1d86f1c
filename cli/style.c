#include "cli/style.h"

#include "common/text.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

static const char *if_coloured(const char *sequence)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && !is_dumb ? sequence : "";
}

const char *style_of_reason(enum reason reason)
{
    if (reason == REASON_OK)
        return if_coloured("\033[1;32m");
    bool is_no_fault = reason == REASON_CANCELLED || reason == REASON_PREEMPTED;
    return if_coloured(is_no_fault ? "\033[1;33m" : "\033[1;31m");
}

const char *style_bold(void)
{
    return if_coloured("\033[1m");
}

const char *style_plain(void)
{
    return if_coloured("\033[0m");
}

struct sparkline style_sparkline(const double *values, int count, double top)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    setlocale(LC_CTYPE, "");
    const char *const *levels = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? blocks : letters;
    struct sparkline line = {""};
    for (int i = 0; i < count; i++) {
        double share = top > 0 && values[i] < top ? values[i] / top : top > 0;
        TEXT_APPEND(line.text, "%s", levels[(int)(share * 7 + 0.5)]);
    }
    return line;
}
