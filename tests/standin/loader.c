/* See loader.h. Nothing is freed: a process loads few images. */
#define _GNU_SOURCE
#include "loader.h"

#include <acl/acl.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { AI_CORE = 1, CUBE, VECTOR, CUBE_LEADS, VECTOR_LEADS, CUBE_IS_LEFT, VECTOR_IS_LEFT };
enum { TYPE_TAG = 1, SYNC_TAG = 2, RATIO_TAG = 3, NEED_TAG = 4, NEEDS_PRINTING = 1 };
static const char METADATA[] = ".ascend.meta.";

typedef struct {
    const char* name;
    int type, synchronises, cube_cores, vector_cores;
} Record;

typedef struct {
    Record* records;
    int record_count;
    const char** symbols;
    int symbol_count;
} Contents;

/* Unaligned reads. */
static uint32_t number_at(const char* bytes, size_t size) {
    uint32_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* Returns the value of the last item with a tag, or NULL. With `wanted`, only an item with that value counts. */
static const char* find_item(const char* data, size_t size, uint32_t tag, uint32_t wanted) {
    const char* found = NULL;
    for (size_t at = 0; at + 8 <= size; at += 4 + number_at(data + at + 2, 2)) {
        const char* value = data + at + 4;
        if (number_at(data + at, 2) == tag && (!wanted || number_at(value, 4) == wanted)) found = value;
    }
    return found;
}

static Record read_record(const char* name, const char* data, size_t size) {
    Record record = {.name = name};
    const char* type = find_item(data, size, TYPE_TAG, 0);
    const char* sync = find_item(data, size, SYNC_TAG, 0);
    const char* ratio = find_item(data, size, RATIO_TAG, 0);
    if (type) record.type = number_at(type, 4);
    if (sync) record.synchronises = number_at(sync, 4);
    if (ratio) {
        record.cube_cores = number_at(ratio, 2);
        record.vector_cores = number_at(ratio + 2, 2);
    }
    return record;
}

static void read_symbols(Contents* contents, const char* table, size_t size, const char* names) {
    contents->symbols = calloc(size / sizeof(Elf64_Sym) + 1, sizeof(char*));
    for (size_t at = 0; at < size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, table + at, sizeof symbol);
        int is_global_function = symbol.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
        if (is_global_function && ELF64_ST_VISIBILITY(symbol.st_other) != STV_HIDDEN)
            contents->symbols[contents->symbol_count++] = names + symbol.st_name;
    }
}

static const char* read_image(Contents* contents, Program* program, const char* image, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(image, ELFMAG, SELFMAG)) return "no ELF file";
    memcpy(&header, image, sizeof header);
    size_t table_size = header.e_shnum * sizeof(Elf64_Shdr);
    if (header.e_shoff + table_size > size) return "cut short";
    Elf64_Shdr* sections = memcpy(malloc(table_size), image + header.e_shoff, table_size);

    contents->records = calloc(header.e_shnum, sizeof(Record));
    for (Elf64_Shdr* section = sections; section < sections + header.e_shnum; section++) {
        const char* name = image + sections[header.e_shstrndx].sh_offset + section->sh_name;
        const char* data = image + section->sh_offset;
        if (section->sh_type == SHT_SYMTAB) {
            read_symbols(contents, data, section->sh_size, image + sections[section->sh_link].sh_offset);
        } else if (!strncmp(name, METADATA, strlen(METADATA))) {
            contents->records[contents->record_count++] = read_record(name + strlen(METADATA), data, section->sh_size);
        } else if (!strcmp(name, ".ascend.meta")) {
            program->asks_to_print = find_item(data, section->sh_size, NEED_TAG, NEEDS_PRINTING) != NULL;
        } else if (!strcmp(name, ".standin.dump")) {
            program->prints_to_buffer = 1;
        } else if (!strcmp(name, ".standin.writes_buffer")) {
            program->needs_buffer = 1;
        }
    }
    return contents->symbol_count ? NULL : "no function";
}

static const Record* record_of(const Contents* contents, const char* symbol) {
    for (int i = 0; i < contents->record_count; i++)
        if (!strcmp(contents->records[i].name, symbol)) return &contents->records[i];
    return NULL;
}

static int has_ratio(const Record* record, int cube_cores, int vector_cores) {
    return record->cube_cores == cube_cores && record->vector_cores == vector_cores;
}

static int ratio_fits_type(const Record* record, int has_split_cores) {
    switch (record->type) {
        case AI_CORE: return has_ratio(record, 0, 0) && !has_split_cores;
        case CUBE_LEADS: return has_ratio(record, 1, 2) || has_ratio(record, 1, 1) || has_ratio(record, 1, 0);
        case VECTOR_LEADS: return has_ratio(record, 2, 1) || has_ratio(record, 1, 1) || has_ratio(record, 0, 1);
        default: return 1;
    }
}

/* Before 9.1 the records count all together, or not at all. This drops them, or refuses the image. */
static const char* weigh_records(Contents* contents, int release, int has_split_cores) {
    if (contents->record_count == 0) return NULL;
    int last_type = contents->records[contents->record_count - 1].type;
    int are_read = last_type != 0 && !(has_split_cores && last_type == AI_CORE);
    int counts_agree = contents->record_count == contents->symbol_count;
    if (are_read && release < CANN_9_0 && contents->record_count > contents->symbol_count)
        return "more records than functions";

    int are_checked = are_read && (counts_agree || release >= CANN_9_0);
    for (int i = 0; are_checked && i < contents->symbol_count; i++) {
        const Record* record = record_of(contents, contents->symbols[i]);
        if (!record && counts_agree) return "a function has no record";
        if (!record) continue;
        if (record->type < AI_CORE || record->type > VECTOR_IS_LEFT) return "unknown type";
        if (!ratio_fits_type(record, has_split_cores)) return "the ratio does not fit the type";
        if (counts_agree && has_split_cores == (record->type == AI_CORE)) return "the type does not fit the chip";
    }
    if (!are_read || !counts_agree) contents->record_count = 0;
    return NULL;
}

/* Takes the last occurrence of a mark out of a name, wherever it stands. Returns whether there was one. */
static int take_out(char* name, const char* mark) {
    char* last = NULL;
    for (char* at = strstr(name, mark); at; at = strstr(at + 1, mark)) last = at;
    if (last) memmove(last, last + strlen(mark), strlen(last + strlen(mark)) + 1);
    return last != NULL;
}

static const char* read_function(Function* function, const char* symbol, const Record* record, uint32_t magic,
                                 int release) {
    int type = record ? record->type : 0;
    int keeps_name = release < CANN_9_1 && (type == CUBE || type == VECTOR);
    function->name = strdup(symbol);
    int is_cube_half = !keeps_name && take_out(function->name, "_mix_aic");
    int is_vector_half = !keeps_name && !is_cube_half && take_out(function->name, "_mix_aiv");

    function->vector_cores = record && has_ratio(record, 1, 1) ? 1 : 2;
    if (type == CUBE || type == CUBE_IS_LEFT || type == VECTOR || type == VECTOR_IS_LEFT) {
        function->on_vector = type == VECTOR || type == VECTOR_IS_LEFT;
        function->is_mixed = record->synchronises;
    } else if (is_cube_half || is_vector_half) {
        function->on_vector = is_vector_half;
        function->is_mixed = 1;
    } else if (type == CUBE_LEADS || type == VECTOR_LEADS) {
        return "a mixed function has no mark";
    } else {
        function->on_vector = magic == ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE;
    }
    function->on_cube = !function->on_vector;
    return NULL;
}

Function* function_named(const Program* program, const char* name) {
    for (int i = 0; i < program->count; i++)
        if (!strcmp(program->functions[i].name, name)) return &program->functions[i];
    return NULL;
}

/* Returns the digits after a name's last underscore, or NULL if anything else stands there. */
static const char* final_number(const char* name) {
    const char* underscore = strrchr(name, '_');
    if (!underscore || !underscore[1]) return NULL;
    const char* digits = underscore + 1;
    return strspn(digits, "0123456789") == strlen(digits) ? digits : NULL;
}

static int repeats_a_number(const Program* program, const char* name) {
    const char* number = final_number(name);
    for (int i = 0; number && i < program->count; i++) {
        const char* other = final_number(program->functions[i].name);
        if (other && strtoull(other, NULL, 10) == strtoull(number, NULL, 10)) return 1;
    }
    return 0;
}

static const char* add_function(Program* program, Function function, int release) {
    Function* other_half = function_named(program, function.name);
    if (!other_half) {
        if (release < CANN_9_0 && repeats_a_number(program, function.name)) return "a number is repeated";
        program->functions[program->count++] = function;
        return NULL;
    }
    int core_is_taken = function.on_cube ? other_half->on_cube : other_half->on_vector;
    if (core_is_taken || !function.is_mixed) return "a name is repeated";
    other_half->on_cube = other_half->on_vector = other_half->is_mixed = 1;
    return NULL;
}

const char* load_program(Program* program, const void* image, size_t size, uint32_t magic, int release,
                         int has_split_cores) {
    Contents contents = {0};
    const char* refusal = read_image(&contents, program, image, size);
    if (!refusal && release < CANN_9_1) refusal = weigh_records(&contents, release, has_split_cores);
    program->functions = calloc(contents.symbol_count + 1, sizeof(Function));
    for (int i = 0; !refusal && i < contents.symbol_count; i++) {
        const char* symbol = contents.symbols[i];
        Function function = {0};
        refusal = read_function(&function, symbol, record_of(&contents, symbol), magic, release);
        if (!refusal) refusal = add_function(program, function, release);
    }
    return refusal;
}
