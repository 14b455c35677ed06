/* The little that the host needs beyond Windows' own C runtime. Building MinGW's instead takes minutes. */
#if defined(_WIN32) && defined(__x86_64__)
#include <stdarg.h>
#include <stddef.h>

enum { STANDARD_SNPRINTF = 2 };
int __stdio_common_vsprintf(unsigned long long options, char *text, size_t size, const char *format, void *locale,
                            va_list arguments);

int __mingw_snprintf(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = __stdio_common_vsprintf(STANDARD_SNPRINTF, text, size, format, NULL, arguments);
    va_end(arguments);
    return length;
}

/* The compiler calls this before it makes a large stack frame. Windows grows a stack only when its pages are
 * touched in order. rax holds the frame's size, and every register must be kept. */
__asm__(".text\n"
        ".globl ___chkstk_ms\n"
        "___chkstk_ms:\n"
        "    push %rcx\n"
        "    xor %ecx, %ecx\n"
        "1:  sub $4096, %rcx\n"
        "    test %al, 16(%rsp, %rcx)\n"
        "    push %rcx\n"
        "    add %rax, %rcx\n"
        "    pop %rcx\n"
        "    jg 1b\n"
        "    pop %rcx\n"
        "    ret\n");

int DllMainCRTStartup(void *library, unsigned long reason, void *reserved) { return 1; }
#endif
