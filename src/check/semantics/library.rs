//! The functions whose meaning LLVM knows by their name.
//!
//! It rightly turns `fprintf` into `fputc`, and folds `cos(0)`. Where we cannot follow it, a
//! difference after such a call proves nothing. Too long a list costs verdicts, never truth.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Whole families: strings, memory, the C++ runtime, reserved names and intrinsics.
const PREFIXES: &[&str] = &[
    "str",
    "stp",
    "mem",
    "wcs",
    "wmem",
    "_Zn",
    "_Zd",
    "_ZSt9terminate",
    "__",
    "_IO",
    "llvm.",
    "objc_",
    "\"",
    "vec_",
];

/// Without the endings `f`, `l`, `ll`, `64` and `_unlocked`.
const NAMES: &str = "
    abort abs access acos acosh aligned_alloc asin asinh atan atan2 atanh atexit atof atoi atol bcmp
    bcopy bzero cabs calloc cbrt ceil chmod chown clearerr closedir copysign cos cosh cospi ctermid
    erf erfc execl execle execlp execv execve execvp exit _Exit exp exp10 exp2 expm1 fabs fclose fdim
    fdopen feof ferror fflush ffs fgetc fgetpos fgets fileno fiprintf flockfile floor fls fma fmax
    fmaximum_num fmin fminimum_num fmod fopen fork fprintf fputc fputs fread free frexp fscanf fseek
    fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile fwrite getc getchar getenv
    getitimer getlogin_r getpwnam gets gettimeofday htonl htons hypot ilogb iprintf isascii isdigit
    labs lchown ldexp llabs llrint llround log log10 log1p log2 logb lrint lround lstat malloc mkdir
    mktime modf nan nearbyint nextafter nexttoward ntohl ntohs open opendir pclose perror popen
    posix_memalign pow pread printf putc putchar puts pvalloc pwrite qsort read readlink realloc
    reallocarray realpath remainder remove remquo rename rewind rint rmdir round roundeven scalbln
    scalbn scanf setbuf setitimer setvbuf sin sincos sinh sinpi siprintf snprintf sprintf sqrt sscanf
    stat statvfs system tan tanh tgamma times tmpfile toascii trunc uname ungetc unlink unsetenv utime
    utimes valloc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf write";

/// The members of those families that a program is likely to define for itself.
const STRING_FUNCTIONS: &str = "
    memchr memcmp memcpy memmove mempcpy memrchr memset stpcpy strcat strchr strcmp strcpy strcspn
    strdup strlen strncat strncmp strncpy strnlen strpbrk strrchr strspn strstr strtol wcslen";

/// The functions of whose results LLVM knows nothing, and whose arguments it never changes. It only
/// knows which memory they leave alone, and turns some into others.
const INPUT_AND_OUTPUT: &str = "
    access chmod chown clearerr closedir fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno
    fopen fopen64 fprintf fputc fputs fread fscanf fseek fseeko fseeko64 fsetpos fstat ftell ftello
    ftello64 fwrite getc getc_unlocked getchar getenv gettimeofday lstat mkdir mktime open open64
    opendir pclose perror popen pread printf putc putchar puts pwrite read readlink realpath remove
    rename rewind rmdir scanf setbuf setvbuf stat system tmpfile tmpfile64 ungetc unlink vfprintf
    vprintf write";

/// Whether a step can owe something to what a library function does only by changing which calls and
/// accesses there are, or which values are used.
pub fn is_input_or_output(name: &str) -> bool {
    name.starts_with("llvm.va_") || INPUT_AND_OUTPUT.split_ascii_whitespace().any(|it| it == name)
}

/// Whether LLVM never gives a call of this function other arguments, unless they are floats. It
/// does shorten the lengths that the functions on memory and on bounded strings are given.
pub fn keeps_its_arguments(name: &str) -> bool {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|it| name.starts_with(it));
    (is_c_library(name) || starts_with_any(&["str", "__isoc", "__cxa_atexit"]))
        && !starts_with_any(&["mem", "bc", "bzero", "strn", "strl", "stpn"])
}

/// Whether LLVM may know what a declared function of this name does.
pub fn is_library(name: &str) -> bool {
    let is_own = name.starts_with("str_") || name.starts_with("mem_");
    !is_own && PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || is_c_library(name)
}

/// Whether LLVM may go by the name even where the module has a body for it.
pub fn is_c_library(name: &str) -> bool {
    static KNOWN: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        [NAMES, STRING_FUNCTIONS].iter().flat_map(|it| it.split_ascii_whitespace()).collect()
    });
    let mut stems =
        ["", "f", "l", "ll", "64", "_unlocked"].into_iter().filter_map(|it| name.strip_suffix(it));
    stems.any(|stem| KNOWN.contains(stem))
}
