#include "rules/verdict/signatures.h"

#define PYTHON_TRACEBACK "Traceback (most recent call last)"
#define PYTHON_BUGS                                                                             \
    "^(Value|Key|Index|Type|Name|Attribute|Assertion|ZeroDivision|FileNotFound|ModuleNotFound)" \
    "Error"

#define FATAL_SIGNALS                                                                          \
    "(Segmentation fault|Aborted|Bus error|Floating point exception|Bad system call|CPU time " \
    "limit exceeded)"
/* How bash reports a child's death: "job.sh: line 3: 123 Segmentation fault  ./a.out". */
#define SHELL_REPORT "(^|: line [0-9]+: +[0-9]+ |^ +[0-9]+ )"

const struct signature known_signatures[] = {
    /* Our own lines quote other programs'. */
    {OUTPUT_IGNORE, "", "^retryd: "},
    /* Node lists an error's properties after it. */
    {OUTPUT_IGNORE, "", "^ +code: '[A-Z_]+',?$"},

    {OUTPUT_SLURM_MEMORY, "Slurm", "error: .*exceeded (virtual )?memory limit \\("},
    {OUTPUT_SLURM_MEMORY, "Slurm", "error: .*" SLURM_MEMORY_NOTICE},
    {OUTPUT_SLURM_MEMORY, "Slurm", "^srun: error: [^ ]+: tasks? [-0-9,]+: Out Of Memory$"},

    {OUTPUT_BAD_SCRIPT, "Slurm", "error: execve\\(\\): (bad interpreter|[^ ]*/slurm_script: )"},

    /* These may quote the command or the error that failed, so they come before the errors. */
    {OUTPUT_ILLEGAL_INSTRUCTION, "",
     "(exited on signal 4 |\\(exitcode: -4\\)|^srun: error: .*: Illegal instruction)"},
    {OUTPUT_CRASH, "mpirun", "process rank [0-9]+ with .* exited on( signal (6|7|8|11) |$)"},
    {OUTPUT_CRASH, "torchrun", "failed \\(exitcode: -(6|7|8|11)\\) local_rank"},
    {OUTPUT_CRASH, "srun", "^srun: error: [^ ]+: tasks? [-0-9,]+: " FATAL_SIGNALS},
    {OUTPUT_LAUNCHER, "", "^srun: error: [^ ]+: tasks? [-0-9,]+: "},
    {OUTPUT_LAUNCHER, "",
     "(failed \\(exitcode: -?[0-9]+\\) local_rank|ChildFailedError|closing signal SIG|^[^ ]+ "
     "FAILED$|^Root Cause \\(|^Failures:$)"},
    {OUTPUT_LAUNCHER, "",
     "(^Primary job +terminated|(mpirun|mpiexec|prterun)[^ ]* (detected|noticed|has exited)|^ "
     "+Process name: \\[|MPI_ABORT was invoked|BAD TERMINATION OF)"},
    {OUTPUT_LAUNCHER, "",
     "^(Error in rule |RuleException|Exiting because a job|At least one job did "
     "not|WorkflowError:$)"},
    {OUTPUT_LAUNCHER, "",
     "(^g?make(\\[[0-9]+\\])?: \\*\\*\\* (\\[|Waiting)|^collect2: error: ld returned|^ninja: build "
     "stopped|^parallel: This job failed)"},
    {OUTPUT_LAUNCHER, "",
     "(CalledProcessError|returned non-zero exit "
     "status|BrokenProcessPool|ProcessRaisedException|^ERROR conda\\.cli)"},
    {OUTPUT_CHAIN, "",
     "^(During handling of the above exception|The above exception was the direct cause)"},

    /* What PyTorch and NCCL add to every error of a GPU. */
    {OUTPUT_IGNORE, "",
     "^((CUDA|HIP) kernel errors might be|For debugging consider passing|Compile with "
     "`TORCH_USE_|Search for `(cuda|hip)Error|Exception raised from |frame #[0-9]+: |Last "
     "error:$|ncclUnhandledCudaError: Call to)"},
    {OUTPUT_IGNORE, "",
     "(Some NCCL operations have failed or timed out|we are taking the entire process down)"},
    {OUTPUT_GPU_FAULT, "CUDA",
     "([Uu]ncorrectable (ECC|NVLink) "
     "error|cudaError(ECC|Nvlink)Uncorrectable|CUDA_ERROR_(ECC|NVLINK)_UNCORRECTABLE)"},
    {OUTPUT_GPU_FAULT, "CUDA",
     "(GPU has fallen off the bus|GPU is lost|GPU requires reset|Unable to determine the device "
     "handle for GPU|(Error 802|[Cc][Uu][Dd][Aa].*): '?system not yet "
     "initialized|cudaErrorSystemNotReady)"},
    {OUTPUT_GPU_FAULT, "ROCm",
     "(hipErrorECCNotCorrectable|HW Exception by GPU node.*(ECC|RAS)|Unable to open /dev/kfd "
     "read-write: (No such device|Input/output))"},
    {OUTPUT_COLLECTIVE_TIMEOUT, "NCCL",
     "(Watchdog caught collective operation timeout|ProcessGroupNCCL's watchdog got stuck)"},
    {OUTPUT_COLLECTIVE_TIMEOUT, "Gloo",
     "(Timed out waiting [0-9]+ms for (recv|send) operation|failed to pass monitoredBarrier)"},
    {OUTPUT_NETWORK, "NCCL",
     "(NET/IB *: Got (completion|async)|^nccl(Remote|System)Error: |NCCL error.*remote process "
     "exit)"},
    {OUTPUT_GPU_MEMORY, "",
     "((Cuda|HIP) failure .*out of memory|HSA_STATUS_ERROR_OUT_OF_RESOURCES)"},
    {OUTPUT_GPU_MEMORY, "", "(CUDA|HIP|XPU|MPS backend)( error:| runtime error.*)? out of memory"},
    {OUTPUT_GPU_MEMORY, "",
     "(CUDA_ERROR_OUT_OF_MEMORY|(cuda|hip)Error(MemoryAllocation|OutOfMemory))"},
    {OUTPUT_GPU_MEMORY, "",
     "(CU(BLAS|DNN|FFT)_(STATUS_)?ALLOC_FAILED|cudaMalloc.*(fail|out of memory))"},
    {OUTPUT_GPU_MEMORY, "CuPy", "cupy\\.cuda\\.memory\\.OutOfMemoryError"},
    {OUTPUT_GPU_MEMORY, "", "(OOM when allocating tensor.*GPU|RESOURCE_EXHAUSTED: Out of memory)"},

    {OUTPUT_ERROR, "CUDA",
     "(an illegal (memory access|instruction) was encountered|device-side assert "
     "triggered|(CUDA|HIP) error: misaligned "
     "address|cudaError(IllegalAddress|IllegalInstruction|Assert|MisalignedAddress)|CUDA_ERROR_("
     "ILLEGAL_|ASSERT|MISALIGNED))",
     NULL,
     "That is most likely a bug in a GPU kernel, or a bad index. CUDA_LAUNCH_BLOCKING=1 shows "
     "which call made it."},
    {OUTPUT_ERROR, "CUDA",
     "(no kernel image is available|driver version is insufficient|unsupported toolchain|NVIDIA "
     "driver on your system is too old)",
     NULL,
     "The program was built for another GPU, or for a newer driver. Use a build that fits this "
     "node."},
    {OUTPUT_ERROR, "ROCm",
     "(Memory access fault by GPU node|HSA_STATUS_ERROR_(MEMORY_APERTURE_VIOLATION|EXCEPTION))",
     NULL, "That is most likely a bug in a GPU kernel, or a bad index."},

    {OUTPUT_DISK_FULL, "",
     "(No space left on device|Disk quota exceeded|database or disk is full)"},

    {OUTPUT_OPEN_FILES, "", "([Tt]oo many open files|EMFILE)"},
    {OUTPUT_FILE_SIZE, "", "(File size limit exceeded|File too large)"},
    {OUTPUT_PROCESS_LIMIT, "",
     "([Ff]ork.*(Resource temporarily unavailable|No child processes)|Cannot fork|RLIMIT_NPROC "
     "[0-9]{1,3} current)"},
    {OUTPUT_PROCESS_LIMIT, "Python", "^BlockingIOError: \\[Errno 11\\]", "fork"},
    {OUTPUT_THREAD, "Python", "^RuntimeError: can't start new thread", PYTHON_TRACEBACK},
    {OUTPUT_THREAD, "Java", "OutOfMemoryError: [Uu]nable to create (new )?native thread"},
    {OUTPUT_THREAD, "",
     "(pthread_create.*([Ff]ail|error|temporarily)|Thread creation "
     "failed|([Ff]ailed|[Uu]nable|[Cc]ould ?n[o']t|[Cc]annot) (to )?(create|spawn|start) "
     "([a-zA-Z]+ ){0,2}threads?|ThreadPoolBuildError)"},
    {OUTPUT_THREAD, "C++", "what\\(\\): +Resource temporarily unavailable", "std::system_error"},
    {OUTPUT_THREAD, "OpenMP", "^OMP: System error #11:", "for OMP thread"},
    {OUTPUT_IGNORE, "", "^OMP: Hint "},
    {OUTPUT_MEMORY, "zstd", "^zstd: error [0-9]+ : .*not enough memory"},
    {OUTPUT_THREAD, "pigz", "^(un)?pigz: resource unavailable .*:create\\)"},
    {OUTPUT_MAPPING, "Node", "^# Fatal .*(Failed to reserve virtual memory|CodeRange setup)"},
    {OUTPUT_MAPPING, "OpenBLAS", "^OpenBLAS.*Memory allocation still failed"},
    {OUTPUT_MAPPING, "",
     "(failed to map segment from shared object|cannot map zero-fill pages|cannot allocate memory "
     "for thread-local data)"},
    {OUTPUT_MISSING_LIBRARY, "",
     "(cannot open shared object file|version `[^']+' not found|symbol lookup error|: undefined "
     "symbol: |UnsatisfiedLinkError)"},
    {OUTPUT_LICENSE, "",
     "([Ll]icen[sc]e.*(checkout failed|already reached|[Ss]erver.*(down|not "
     "respond|unreachable)|in use|not available|[Mm]anager [Ee]rror "
     "-(4|15|16|96|97)([^0-9]|$))|Licensed number of users|FLEX(lm|net).*[Ee]rror:? "
     "*-(4|15|16|96|97)([^0-9]|$))"},
    {OUTPUT_LICENSE, "",
     "(([Cc]annot|[Uu]nable to|[Ff]ailed to|[Cc]ould not) (connect to|check "
     "?out|obtain|acquire|get) .{0,30}([Ll]icen[sc]e|token server)|(No|Insufficient|Not enough) "
     ".{0,20}[Ll]icen[sc]es? .{0,20}available)"},
    {OUTPUT_ILLEGAL_INSTRUCTION, "",
     "(Illegal instruction|SIGILL|caught illegal operation|processor support .* instructions|CPU "
     "(does not|doesn't) support)"},

    {OUTPUT_HEAP, "Java",
     "java\\.lang\\.OutOfMemoryError(: (Java heap space|GC overhead)|$| thrown)", NULL,
     "Raise Java's -Xmx. Under --mem-guard, -Xmx${RETRYD_MEM_BUDGET_MB}m fits the job."},
    {OUTPUT_HEAP, "Node",
     "^FATAL ERROR: .*(heap limit|Ineffective mark-compacts).* heap out of memory", NULL,
     "Raise Node's --max-old-space-size. Under --mem-guard, $RETRYD_MEM_BUDGET_MB fits the job."},
    {OUTPUT_HEAP, "R", "vector memory (limit of .* reached|exhausted \\(limit reached)", NULL,
     "Raise R's R_MAX_VSIZE."},

    {OUTPUT_MEMORY, "NumPy", "^numpy\\..*MemoryError: Unable to allocate"},
    {OUTPUT_MEMORY, "Python", "^([A-Za-z_.]*\\.)?(Arrow)?MemoryError(:|$)", PYTHON_TRACEBACK},
    {OUTPUT_MEMORY, "Python", "^object type name: MemoryError"},
    {OUTPUT_MEMORY, "R", "cannot allocate (vector|memory block) of size"},
    {OUTPUT_MEMORY, "R", "^Error.*('R_Calloc' could not allocate|memory exhausted)"},
    {OUTPUT_MEMORY, "C++", "(what\\(\\): +|instance of '|[Ee]rror.*|[Ee]xception.*)std::bad_alloc"},
    {OUTPUT_MEMORY, "Perl", "^Out of memory(!$| in perl:| during (\"large\" )?request)"},
    {OUTPUT_MEMORY, "Java", "insufficient memory for the Java Runtime Environment"},
    {OUTPUT_MEMORY, "Java", "^# Native memory allocation .* failed"},
    {OUTPUT_MEMORY, "Java", "OutOfMemoryError: ([Uu]nable to (create|allocate)|Map failed)"},
    {OUTPUT_MEMORY, "Java", "Could not reserve enough space for"},
    {OUTPUT_MEMORY, "Node", "(^FATAL ERROR: .*Allocation failed|^# Fatal .*(OOM|out of memory))"},
    {OUTPUT_MEMORY, "Node", "^RangeError: Array buffer allocation failed"},
    {OUTPUT_MEMORY, "Rust", "^memory allocation of [0-9]+ bytes failed"},
    {OUTPUT_MEMORY, "Go", "^fatal error: (runtime: )?(out of memory|cannot allocate memory)"},
    {OUTPUT_MEMORY, "Julia", "^ERROR: (LoadError: )?OutOfMemoryError\\(\\)"},
    {OUTPUT_MEMORY, "Ruby", "failed to allocate memory \\(NoMemoryError\\)"},
    {OUTPUT_MEMORY, "Fortran",
     "(Allocation would exceed memory limit|insufficient virtual memory)"},
    {OUTPUT_MEMORY, "MATLAB", "^Out of memory\\.( Type|$)", "Error using"},
    {OUTPUT_MEMORY, "PyTorch", "DefaultCPUAllocator: (can't allocate|not enough) memory"},
    {OUTPUT_MEMORY, "", "(: |\\] |')Cannot allocate memory"},
    {OUTPUT_MEMORY, "", ": memory exhausted"},
    {OUTPUT_MEMORY, "",
     "(^|[^a-z])x?(m|c|re)alloc(\\([^)]*\\))?:? (of .* )?(failed|returned NULL)"},
    {OUTPUT_MEMORY, "",
     "([Cc]annot|[Cc]ould ?n[o']t|[Ff]ailed to|[Uu]nable to) allocate (enough )?([0-9]|memory)"},
    {OUTPUT_MEMORY_MAYBE, "", "([Oo]ut of [Mm]emory|[Aa]llocation fail|[Nn]ot enough memory)"},
    {OUTPUT_MAPPING, "R", "couldn't allocate node stack"},

    {OUTPUT_WORKER_FAILED, "R",
     "^  .*(encountered errors? in user code|resulted in an error|did not deliver (a )?results?)"},

    /*
     * These are bugs, whatever their messages say of connections. With a source, an error is
     * plainly not about memory either, whatever was refused just before it.
     */
    {OUTPUT_ERROR, "Python", PYTHON_BUGS, PYTHON_TRACEBACK},
    {OUTPUT_ERROR, "", PYTHON_BUGS},
    {OUTPUT_ERROR, "",
     "java\\.lang\\.(NullPointer|IllegalArgument|NumberFormat|ClassCast|[A-Za-z]*OutOfBounds)"
     "Exception"},
    {OUTPUT_ERROR, "",
     "^(Error.*(subscript out of bounds|object '.*' not found|could not find "
     "function)|(Reference|Syntax)Error: )"},

    {OUTPUT_REFUSED, "",
     "(Connection refused|ECONNREFUSED|ConnectionRefusedError|Couldn.t connect to server|Could not "
     "connect to server)"},
    {OUTPUT_NETWORK, "", "Connection (reset|timed out|closed by|aborted|lost)"},
    {OUTPUT_NETWORK, "", "(No route to host|Network is (unreachable|down)|Host is down)"},
    {OUTPUT_NETWORK, "",
     "(Stale (NFS )?file handle|[Tt]ransport endpoint (is not connected|shutdown))"},
    {OUTPUT_NETWORK, "", "E(CONNRESET|HOSTUNREACH)"},
    {OUTPUT_NETWORK, "",
     "(Temporary failure in name resolution|Name or service not known|(not|n't|[Uu]nable to) "
     "resolve host|UnknownHostException|getaddrinfo (ENOTFOUND|EAI_AGAIN))",
     NULL, "Check that name. Compute nodes often cannot reach the internet: fetch the data first."},
    {OUTPUT_NETWORK, "",
     "[Cc]onnection (to .* )?(was |has been |unexpectedly )?(closed|lost|broken|reset by peer)"},
    {OUTPUT_NETWORK, "",
     "([Ll]ost (the )?connection|server closed the connection|Remote end closed)"},
    {OUTPUT_NETWORK, "Python", "^[A-Za-z_.0-9]*(Connection[A-Za-z]*|CommClosed|StreamClosed)Error"},
    {OUTPUT_NETWORK, "Python", "^(EOFError|BrokenPipeError)", "multiprocessing/connection.py"},
    {OUTPUT_NETWORK, "Python", "^(BrokenPipeError|TimeoutError: timed out)", ".sendall("},
    {OUTPUT_NETWORK, "R", "error (reading from|writing to) connection", "serialize("},
    {OUTPUT_NETWORK, "Java", "java\\.net\\.(Socket|SocketTimeout|Connect|NoRouteToHost)Exception"},

    {OUTPUT_CRASH, "", SHELL_REPORT FATAL_SIGNALS "( |$)"},
    /* bash leaves no space after so long a name. */
    {OUTPUT_CRASH, "", ": line [0-9]+: +[0-9]+ Floating point exception"},
    {OUTPUT_ERROR, "Java", "^#  SIG(SEGV|BUS|FPE) .* at pc="},
    {OUTPUT_ERROR, "Fortran", "^Program received signal SIG"},
    {OUTPUT_ERROR, "The C library",
     "^(double free or|(free|malloc|realloc|munmap_chunk)\\(\\): |corrupted "
     "(size|double-linked)|\\*\\*\\* (stack smashing|buffer overflow))"},
    /* R's error is only that it "cannot open the connection". */
    {OUTPUT_ERROR, "R", "^  (cannot open (compressed )?(file|URL)|URL) '", "In addition: Warning"},
    {OUTPUT_ERROR, "R", "^Error in [^ ]*\\(.* :( |$)"},

    /* Slurm's word on the job's end, and the rest of a stack trace. */
    {OUTPUT_ERROR, "Slurm", "error: execve\\(\\): "},
    {OUTPUT_ERROR, "Slurm",
     "^srun: (fatal: |error: (Unable to|Task launch|Application launch|Invalid|CPU binding))"},
    {OUTPUT_IGNORE, "",
     "^(\\[[^]]*\\] )?(slurmstepd[^ ]*|srun|error): .*(\\*\\*\\*|task|[Ss]tep|going to /tmp)"},
    {OUTPUT_IGNORE, "",
     "^(Traceback \\(most|Execution halted|Calls: |Error termination|Backtrace for this "
     "error|Node\\.js v|note: run "
     "with|exit status [0-9]+$|terminate called after)"},
    {OUTPUT_IGNORE, "", "(Killed|Terminated|Broken pipe)( |$)"},
    {OUTPUT_ERROR, "C++", "^  what\\(\\): "},
    {OUTPUT_IGNORE, "",
     "^([[:space:]]|#|0x[0-9a-f]|goroutine |runtime[. ]|-----|=====|\"\"\"$|\\}$)"},

    /* What a script's cleanup, or its next command, says of the files that were never made. */
    {OUTPUT_AFTERMATH, "",
     "^(cp|mv|rm|rmdir|ls|cat|tar|rsync|du|chmod|ln|gzip|head|tail|wc|grep|sed|awk|sort|find|kill)("
     " error)?: .*(No such (file|process)|not empty|not transferred|previous errors)"},
    {OUTPUT_AFTERMATH, "", ": (kill: .*No such process|wait: .*not a child)"},

    {OUTPUT_ERROR, "",
     "^(Exception in thread \"[^\"]*\" |Caused by: )?[A-Za-z_.$0-9]*(Error|Exception)(:|$)"},
    {OUTPUT_ERROR, "", "(^|: |\\] )(ERROR|[Ee]rror|FATAL|[Ff]atal( error)?|panic)( ?:| in )"},
    {OUTPUT_ERROR, "", "(No such file or directory|(command |: )not found|Permission denied)"},
    {OUTPUT_ERROR, "",
     "([Aa]ssertion .* failed|[Ss]yntax error|^[Uu]sage: |undefined reference to|' (\\([0-9]+\\) "
     ")?panicked at |runtime error: |^g?make[^ ]*: \\*\\*\\*)"},
    {OUTPUT_IGNORE, NULL, NULL},
};

/*
 * Each has a context, by which most lines are passed over. OUTPUT_CHAIN begins a traceback here,
 * and OUTPUT_AFTERMATH follows the error to quote.
 */
const struct signature crash_signatures[] = {
    {OUTPUT_CRASH, "", SHELL_REPORT "Segmentation fault( |$)", "Segmentation fault"},
    {OUTPUT_CRASH, "", "(: line [0-9]+: +[0-9]+ Aborted |^Aborted \\(core dumped\\))", "Aborted"},
    {OUTPUT_CRASH, "", SHELL_REPORT "Bus error( |$)", "Bus error"},
    {OUTPUT_CRASH, "", SHELL_REPORT "Floating point exception", "Floating point exception"},
    {OUTPUT_CRASH, "", SHELL_REPORT "Illegal instruction( |$)", "Illegal instruction"},
    {OUTPUT_CRASH, "", SHELL_REPORT "(File size|CPU time) limit exceeded", " limit exceeded"},
    {OUTPUT_CRASH, "mpirun",
     "(mpirun|mpiexec|prterun)[^ ]* (detected that one or more|noticed that process rank)",
     " that "},
    {OUTPUT_CRASH, "torchrun", "failed \\(exitcode: -?[0-9]+\\) local_rank", "exitcode: "},
    {OUTPUT_CRASH, "Java", "^Exception in thread \"main\" ", "Exception in thread"},
    {OUTPUT_CRASH, "Node", "^FATAL ERROR: .* heap out of memory", "FATAL ERROR"},
    {OUTPUT_CRASH, "Go", "^panic: ", "panic: "},
    {OUTPUT_CRASH, "Rust", "^thread 'main' .*panicked at ", "panicked at"},
    {OUTPUT_CRASH, "C++", "^terminate called ", "terminate called"},
    {OUTPUT_CRASH, "Fortran", "^Fortran runtime error", "Fortran runtime"},
    {OUTPUT_CRASH, "Fortran", "^forrtl: severe", "forrtl"},
    {OUTPUT_CRASH, "", ": error while loading shared libraries: ", "loading shared"},
    {OUTPUT_CRASH, "",
     "slurm_script: (line )?[0-9]+: [^ :]+: ((command )?not found|No such file|Permission "
     "denied|cannot execute|Argument list too long)",
     "slurm_script: "},
    {OUTPUT_AFTERMATH, "R", "^Execution halted$", "Execution halted"},
    {OUTPUT_CHAIN, "Python", "^Traceback \\(most recent call last\\):$", PYTHON_TRACEBACK},
    {OUTPUT_IGNORE, NULL, NULL},
};
