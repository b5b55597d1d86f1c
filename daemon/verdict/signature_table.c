#include "daemon/verdict/signatures.h"

#define PYTHON_TRACEBACK "Traceback (most recent call last)"

const struct signature known_signatures[] = {
    /* Our own lines quote other programs'. */
    {OUTPUT_IGNORE, "", "^retryd: ", NULL},

    {OUTPUT_HEAP, "Java", "java\\.lang\\.OutOfMemoryError(: (Java heap space|GC overhead)|$| thrown)", NULL},
    {OUTPUT_HEAP, "Node", "^FATAL ERROR: .*(heap limit|Ineffective mark-compacts).* heap out of memory", NULL},

    {OUTPUT_MEMORY, "NumPy", "^numpy\\..*MemoryError: Unable to allocate", NULL},
    {OUTPUT_MEMORY, "Python", "^([A-Za-z_.]*\\.)?(Arrow)?MemoryError(:|$)", PYTHON_TRACEBACK},
    {OUTPUT_MEMORY, "Python", "^RuntimeError: can't start new thread", PYTHON_TRACEBACK},
    {OUTPUT_MEMORY, "R", "cannot allocate (vector|memory block) of size", NULL},
    {OUTPUT_MEMORY, "R", "^Error.*('R_Calloc' could not allocate|memory exhausted)", NULL},
    {OUTPUT_MEMORY, "C++", "(what\\(\\): +|instance of '|[Ee]rror.*|[Ee]xception.*)std::bad_alloc", NULL},
    {OUTPUT_MEMORY, "Perl", "^Out of memory(!$| in perl:| during (\"large\" )?request)", NULL},
    {OUTPUT_MEMORY, "Java", "insufficient memory for the Java Runtime Environment", NULL},
    {OUTPUT_MEMORY, "Java", "^# Native memory allocation .* failed", NULL},
    {OUTPUT_MEMORY, "Java", "OutOfMemoryError: ([Uu]nable to (create|allocate)|Map failed)", NULL},
    {OUTPUT_MEMORY, "Java", "Could not reserve enough space for", NULL},
    {OUTPUT_MEMORY, "Node", "(^FATAL ERROR: .*Allocation failed|^# Fatal .*(OOM|out of memory))", NULL},
    {OUTPUT_MEMORY, "Node", "^RangeError: Array buffer allocation failed", NULL},
    {OUTPUT_MEMORY, "Rust", "^memory allocation of [0-9]+ bytes failed", NULL},
    {OUTPUT_MEMORY, "Go", "^fatal error: (runtime: )?(out of memory|cannot allocate memory)", NULL},
    {OUTPUT_MEMORY, "Julia", "^ERROR: (LoadError: )?OutOfMemoryError\\(\\)", NULL},
    {OUTPUT_MEMORY, "Ruby", "failed to allocate memory \\(NoMemoryError\\)", NULL},
    {OUTPUT_MEMORY, "Fortran", "(Allocation would exceed memory limit|insufficient virtual memory)", NULL},
    {OUTPUT_MEMORY, "MATLAB", "^Out of memory\\.( Type|$)", "Error using"},
    {OUTPUT_MEMORY, "PyTorch", "DefaultCPUAllocator: (can't allocate|not enough) memory", NULL},
    {OUTPUT_MEMORY, "OpenBLAS", "^OpenBLAS.*(Memory allocation still failed|pthread_create failed)", NULL},
    {OUTPUT_MEMORY, "", "(: |\\] |')Cannot allocate memory", NULL},
    {OUTPUT_MEMORY, "", ": (memory exhausted|failed to map segment from shared object)", NULL},
    {OUTPUT_MEMORY, "", "(^|[^a-z])x?(m|c|re)alloc(\\([^)]*\\))?:? (of .* )?(failed|returned NULL)", NULL},
    {OUTPUT_MEMORY, "", "([Cc]annot|[Cc]ould ?n[o']t|[Ff]ailed to|[Uu]nable to) allocate (enough )?([0-9]|memory)", NULL},
    {OUTPUT_MEMORY_MAYBE, "", "([Oo]ut of [Mm]emory|[Aa]llocation fail|[Nn]ot enough memory)", NULL},

    /* A wrapper that reports its child's failure, or the rest of a stack trace. */
    {OUTPUT_IGNORE, "", "^(\\[[^]]*\\] )?(slurmstepd[^ ]*|srun|error): .*(\\*\\*\\*|task|[Ss]tep)", NULL},
    {OUTPUT_IGNORE, "", "(CalledProcessError|BrokenProcessPool|^make(\\[[0-9]+\\])?: \\*\\*\\*)", NULL},
    {OUTPUT_IGNORE, "", "^(Error in rule |Execution halted|Calls: |Error termination|Node\\.js v)", NULL},
    {OUTPUT_IGNORE, "", "(Aborted|Segmentation fault|Killed|Terminated|Broken pipe)( |$)", NULL},
    {OUTPUT_IGNORE, "", "^([[:space:]]|#|0x[0-9a-f]|goroutine |runtime[. ]|-----|\\}$)", NULL},

    {OUTPUT_ERROR, "", "^(Exception in thread \"[^\"]*\" )?[A-Za-z_.$]*(Error|Exception)(:|$)", NULL},
    {OUTPUT_ERROR, "", "(^|: )(ERROR|[Ee]rror|FATAL|[Ff]atal( error)?|panic)(:| in )", NULL},
    {OUTPUT_ERROR, "", "(No such file or directory|(command |: )not found|Permission denied)", NULL},
    {OUTPUT_ERROR, "", "([Aa]ssertion .* failed|[Ss]yntax error|^[Uu]sage: )", NULL},
    {OUTPUT_IGNORE, NULL, NULL, NULL},
};
