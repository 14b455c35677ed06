/* Starts Debian's build of the engine with the C library that the game carries.
 *
 * A program names its loader by an absolute path, which a folder that can be moved does not have. Running the
 * loader as a program would make it /proc/self/exe, by which Godot finds its pack and restarts itself. So this
 * does what the kernel does: it maps the engine and the loader, and jumps to the loader. It uses no C library.
 */
#include <stddef.h>
#include <stdint.h>

#define FOLDER "runtime_linux/engine/"

enum { PATH_SIZE = 4096, PAGE = 4096, MOST_SEGMENTS = 32 };
enum { WRITE = 1, OPEN = 2, CLOSE = 3, MMAP = 9, PREAD = 17, EXIT = 60, READLINK = 89 };
enum { PROT_READ = 1, PROT_WRITE = 2, PROT_EXEC = 4, MAP_PRIVATE = 2, MAP_FIXED = 16, MAP_ANONYMOUS = 32 };
enum { PT_LOAD = 1, PT_PHDR = 6, PF_X = 1, PF_W = 2, ET_DYN = 3 };
enum { AT_PHDR = 3, AT_PHNUM = 5, AT_BASE = 7, AT_ENTRY = 9 };

typedef struct {
    uint8_t identity[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_offset, sections_offset;
    uint32_t flags;
    uint16_t size, segment_size, segment_count, section_size, section_count, section_names;
} Header;
typedef struct {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
} Segment;
typedef struct {
    uint64_t base, entry, segments, segment_count;
} Program;

/* Godot's "Embed PCK" needs a section of this name. */
__attribute__((section("pck"), used, retain)) static const char pack_marker[8] = {0};
static char path[PATH_SIZE + 64];

static long call(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static void say(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    call(WRITE, 2, (long)text, length, 0, 0, 0);
}

static long require(long result) {
    if (result >= 0) return result;
    say("The game cannot start: cannot load ");
    say(path);
    say(". Copy the game's whole folder again, to a disk that allows programs to run.\n");
    return call(EXIT, 127, 0, 0, 0, 0, 0);
}

static uint64_t page_start(uint64_t address) { return address & -(uint64_t)PAGE; }
static uint64_t page_end(uint64_t address) { return page_start(address + PAGE - 1); }

static void map_segment(const Segment *segment, uint64_t base, long file) {
    long access = PROT_READ | (segment->flags & PF_W ? PROT_WRITE : 0) | (segment->flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = base + segment->address, file_end = start + segment->file_size;
    uint64_t end = page_end(start + segment->memory_size);
    if (segment->file_size)
        require(call(MMAP, page_start(start), file_end - page_start(start), access, MAP_PRIVATE | MAP_FIXED, file,
                     page_start(segment->offset)));
    if (segment->memory_size == segment->file_size) return;
    uint64_t zeros = segment->file_size ? page_end(file_end) : page_start(start);
    for (uint64_t address = file_end; address < zeros; address++) *(char *)address = 0;
    if (end > zeros) require(call(MMAP, zeros, end - zeros, access, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0));
}

static Program map_program(const char *name) {
    long length = require(call(READLINK, (long)"/proc/self/exe", (long)path, PATH_SIZE, 0, 0, 0));
    while (path[length - 1] != '/') length--;
    while ((path[length++] = *name++)) continue;

    Header header;
    Segment segments[MOST_SEGMENTS];
    long file = require(call(OPEN, (long)path, 0, 0, 0, 0, 0));
    require(call(PREAD, file, (long)&header, sizeof header, 0, 0, 0) - (long)sizeof header);
    require(header.type == ET_DYN && header.segment_count <= MOST_SEGMENTS ? 0 : -1);
    long table_size = header.segment_count * sizeof *segments;
    require(call(PREAD, file, (long)segments, table_size, header.segments_offset, 0, 0) - table_size);

    const Segment *last = segments + header.segment_count;
    uint64_t size = 0;
    for (const Segment *segment = segments; segment < last; segment++)
        if (segment->type == PT_LOAD) size = segment->address + segment->memory_size;
    uint64_t base = require(call(MMAP, 0, size, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    Program program = {base, base + header.entry, 0, header.segment_count};
    for (const Segment *segment = segments; segment < last; segment++) {
        if (segment->type == PT_LOAD) map_segment(segment, base, file);
        if (segment->type == PT_PHDR) program.segments = base + segment->address;
    }
    call(CLOSE, file, 0, 0, 0, 0, 0);
    return program;
}

/* The stack holds a count, the arguments, the environment, and then what the kernel tells a loader. */
__attribute__((used)) uint64_t prepare(uint64_t *stack) {
    Program engine = map_program(FOLDER "godot"), loader = map_program(FOLDER "ld-linux-x86-64.so.2");
    uint64_t *entry = stack + stack[0] + 2;
    while (*entry++) continue;
    for (; entry[0]; entry += 2) {
        if (entry[0] == AT_PHDR) entry[1] = engine.segments;
        if (entry[0] == AT_PHNUM) entry[1] = engine.segment_count;
        if (entry[0] == AT_ENTRY) entry[1] = engine.entry;
        if (entry[0] == AT_BASE) entry[1] = loader.base;
    }
    return loader.entry;
}

__asm__(".globl _start\n"
        "_start:\n"
        "    mov %rsp, %rdi\n"
        "    call prepare\n"
        "    xor %edx, %edx\n"
        "    jmp *%rax\n");
