#include "rules/verdict/xid.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* The codes, and who can cause each, are from NVIDIA's Xid catalogue. */
static const struct xid xids[] = {
    {0, XID_UNKNOWN, "which is not known to be the hardware's fault"},
    {8, XID_PROGRAM, "a kernel that ran for too long"},
    {11, XID_PROGRAM, "a bad stream of commands"},
    {13, XID_PROGRAM, "an exception in a kernel"},
    {25, XID_PROGRAM, "a bad stream of commands"},
    {31, XID_PROGRAM, "an access to a bad address"},
    {43, XID_PROGRAM, "a program that the GPU stopped running"},
    {45, XID_HARMLESS, "the cleanup after a program was killed"},
    {48, XID_LASTING_FAULT, "a double-bit memory error"},
    {62, XID_LASTING_FAULT, "a halt of its microcontroller"},
    {63, XID_HARMLESS, "a row of memory that was marked for remapping"},
    {64, XID_LASTING_FAULT, "a failure to remap bad memory"},
    {74, XID_LASTING_FAULT, "an NVLink error"},
    {79, XID_LASTING_FAULT, "a GPU that has fallen off the bus"},
    {92, XID_HARMLESS, "a high rate of corrected memory errors"},
    {94, XID_PASSING_FAULT, "an uncorrectable memory error that was contained"},
    {95, XID_LASTING_FAULT, "an uncorrectable memory error that was not contained"},
    {109, XID_LASTING_FAULT, "a timeout while switching programs"},
    {110, XID_LASTING_FAULT, "a fault of its security hardware"},
    {119, XID_LASTING_FAULT, "a timeout of its system processor"},
    {120, XID_LASTING_FAULT, "an error of its system processor"},
    {136, XID_LASTING_FAULT, "a link that could not be brought up"},
    {140, XID_LASTING_FAULT, "a memory error that it could not recover from"},
    {143, XID_LASTING_FAULT, "a failure to initialise"},
    {144, XID_PASSING_FAULT, "an NVLink error"},
    {145, XID_PASSING_FAULT, "an NVLink error"},
    {146, XID_PASSING_FAULT, "an NVLink error"},
    {147, XID_PASSING_FAULT, "an NVLink error"},
    {148, XID_PASSING_FAULT, "an NVLink error"},
    {149, XID_PASSING_FAULT, "an NVLink error"},
    {150, XID_PASSING_FAULT, "an NVLink error"},
    {155, XID_LASTING_FAULT, "an NVLink that went down"},
    {156, XID_LASTING_FAULT, "a part that it has taken out of use"},
    {158, XID_LASTING_FAULT, "a fatal timeout"},
};

const struct xid *xid_find(int64_t code)
{
    for (size_t i = 1; i < ARRAY_LENGTH(xids); i++)
        if (xids[i].code == code)
            return &xids[i];
    return &xids[0];
}

/*
 * "4,812,5203311,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=...". Older drivers leave out "PCI:". The
 * text must begin so, as the kernel quotes the names of users' programs in the middle of its lines.
 */
bool xid_parse(const char *record, struct xid_event *event)
{
    static const char prefix[] = ";NVRM: Xid (";
    const char *text = strchr(record, ';');
    if (!text || !text_starts_with(text, prefix))
        return false;
    text += strlen(prefix);
    text += text_starts_with(text, "PCI:") ? strlen("PCI:") : 0;
    size_t length = strspn(text, "0123456789abcdefABCDEF:");
    const char *end = strstr(text, "): ");
    /* NVLink 5 also logs the errors that it has recovered from. */
    if (!end || strstr(end, " Nonfatal ") || length == 0 || length >= sizeof event->bus)
        return false;
    text_copy(event->bus, length + 1, text);
    event->code = strtoll(end + strlen("): "), NULL, 10);
    return event->code > 0 && event->code < INT32_MAX;
}
