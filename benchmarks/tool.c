// The benchmark's compiler and linker in one tiny program, so that the build tools are what is measured.
// As a compiler it reads a source, sleeps for as long as a "// sleep MS" line says, and writes an object and a
// depfile. As a linker (-m aicorelinux) it writes an AI Core ELF file with one entry symbol for each object.
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char text[1 << 18];

static char* slurp(const char* path) {
    FILE* file = fopen(path, "r");
    if (!file) perror(path), exit(1);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

static const char* value_of(char** argv, const char* flag) {
    for (; *argv; ++argv)
        if (!strcmp(*argv, flag)) return argv[1] ? argv[1] : "";
    return NULL;
}

static int ends_with(const char* word, const char* end) {
    return strlen(word) >= strlen(end) && !strcmp(word + strlen(word) - strlen(end), end);
}

// Appends the time to the file that BENCHMARK_STARTS names, if any.
static void note_start(void) {
    const char* path = getenv("BENCHMARK_STARTS");
    if (!path) return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    FILE* file = fopen(path, "a");
    fprintf(file, "%ld.%09ld\n", now.tv_sec, now.tv_nsec);
    fclose(file);
}

static int compile(char** argv) {
    note_start();
    const char *source = NULL, *output = value_of(argv, "-o"), *suffix = "";
    for (char** word = argv; *word; ++word)
        if (ends_with(*word, ".cpp")) source = *word;
    if (value_of(argv, "-cce-enable-mix")) suffix = value_of(argv, "--cce-aicore-arch=dav-c220-vec") ? "_mix_aiv" : "_mix_aic";
    char name[100] = "";
    int milliseconds = 0;
    const char *entry = strstr(slurp(source), "void "), *pause = strstr(text, "// sleep ");
    if (entry) sscanf(entry, "void %99[^(]", name);
    if (pause) sscanf(pause, "// sleep %d", &milliseconds);
    if (!value_of(argv, "-E")) usleep(milliseconds * 1000);
    FILE* file = fopen(output, "w");
    fprintf(file, "%s%s\n%s", name, suffix, text);
    fclose(file);

    // Every kernel reads the same headers, which the generator has listed beside this program.
    char list[4096];
    snprintf(list, sizeof list, "%s.headers", argv[0]);
    file = fopen(value_of(argv, "-MF"), "w");
    fprintf(file, "%s: %s %s\n", output, source, slurp(list));
    return fclose(file);
}

static int link_image(char** argv) {
    static struct {
        Elf64_Ehdr header;
        Elf64_Sym symbols[4];
        char names[512];
        char code[4096];
        Elf64_Shdr sections[4];
    } image = {.names = "\0.text\0.symtab\0.strtab"};
    const char* output = value_of(argv, "-o");
    unsigned count = 1, used = 24, size = 0;
    for (char** word = argv; *word && count < 4; ++word) {
        if (!ends_with(*word, ".o") || *word == output) continue;
        size += snprintf(image.code + size, 1024, "%.1000s", slurp(*word));
        image.symbols[count++] = (Elf64_Sym){used, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 0, 4};
        used += sprintf(image.names + used, "%.*s", (int)strcspn(text, "\n"), text) + 1;
    }
#define AT(field) ((char*)&image.field - (char*)&image)
    image.header = (Elf64_Ehdr){{0x7f, 'E', 'L', 'F', 2, 1, 1}, ET_EXEC, 0x1029, 1, 0, 0, AT(sections), 0, 64, 0, 0, 64, 4, 3};
    image.sections[1] = (Elf64_Shdr){1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0, AT(code), size, 0, 0, 4, 0};
    image.sections[2] = (Elf64_Shdr){7, SHT_SYMTAB, 0, 0, AT(symbols), count * sizeof(Elf64_Sym), 3, 1, 8, sizeof(Elf64_Sym)};
    image.sections[3] = (Elf64_Shdr){15, SHT_STRTAB, 0, 0, AT(names), used, 0, 0, 1, 0};
    FILE* file = fopen(output, "w");
    fwrite(&image, sizeof image, 1, file);
    return fclose(file);
}

int main(int argc, char** argv) {
    (void)argc;
    if (value_of(argv, "--version")) return puts("clang version 15.0.5 (benchmark)") < 0;
    if (value_of(argv, "-fsyntax-only")) return 0;
    return value_of(argv, "-m") ? link_image(argv) : compile(argv);
}
