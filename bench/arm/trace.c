//===- trace.c - A qemu plugin that records the blocks of one call --------===//
//
// The guest makes the system call kMarker with 1 before its work, and with 0
// after it. The plugin then writes the file that its `out=` names, all in
// 64-bit numbers but for the last two parts, which have 32:
//
//   the number of blocks, and the number of steps;
//   for each block, its address and its number of instructions;
//   for each block, its instructions;
//   for each step, the number of the block that ran.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian 12 has no header for version 1 of the interface.
int qemu_plugin_version = 1;
size_t qemu_plugin_tb_n_insns(const void *);
uint64_t qemu_plugin_tb_vaddr(const void *);
void *qemu_plugin_tb_get_insn(const void *, size_t);
const void *qemu_plugin_insn_data(const void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t,
                                           void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *),
                                          int, void *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t,
                                          void (*)(uint64_t, unsigned, int64_t,
                                                   uint64_t, uint64_t, uint64_t,
                                                   uint64_t, uint64_t, uint64_t,
                                                   uint64_t, uint64_t));

enum {
  kMarker = 0x7001,
  // The program that makes the call lies below this address, and all libraries
  // above it. Only they are recorded.
  kProgramEnd = 64 << 20,
};

typedef struct {
  uint64_t address, size;
  uint32_t lastCall; // The call in which it got its number.
  uint32_t number;
  uint32_t words[];
} Block;

static const char *path;
static int isRecording;
static uint32_t call;
static Block **blocks;
static uint32_t *steps;
static uint64_t numBlocks, numSteps;

// Doubles an array whenever its length reaches a power of two.
static void *withRoom(void *array, uint64_t length, size_t itemSize) {
  if (length & (length - 1))
    return array;
  if (!(array = realloc(array, (2 * length + 1) * itemSize)))
    abort();
  return array;
}

static void onExecution(unsigned thread, void *data) {
  if (!isRecording || thread != 0)
    return;
  Block *block = data;
  if (block->lastCall != call) {
    block->lastCall = call;
    block->number = numBlocks;
    blocks = withRoom(blocks, numBlocks, sizeof *blocks);
    blocks[numBlocks++] = block;
  }
  steps = withRoom(steps, numSteps, sizeof *steps);
  steps[numSteps++] = block->number;
}

static void onTranslation(uint64_t plugin, void *code) {
  uint64_t address = qemu_plugin_tb_vaddr(code);
  if (address < kProgramEnd)
    return;
  size_t size = qemu_plugin_tb_n_insns(code);
  Block *block = malloc(sizeof *block + 4 * size);
  *block = (Block){.address = address, .size = size};
  for (size_t i = 0; i < size; ++i)
    memcpy(&block->words[i],
           qemu_plugin_insn_data(qemu_plugin_tb_get_insn(code, i)), 4);
  qemu_plugin_register_vcpu_tb_exec_cb(code, onExecution, 0, block);
}

static void save(void) {
  FILE *file = fopen(path, "wb");
  if (!file)
    abort();
  fwrite((uint64_t[]){numBlocks, numSteps}, 8, 2, file);
  for (uint64_t i = 0; i < numBlocks; ++i)
    fwrite((uint64_t[]){blocks[i]->address, blocks[i]->size}, 8, 2, file);
  for (uint64_t i = 0; i < numBlocks; ++i)
    fwrite(blocks[i]->words, 4, blocks[i]->size, file);
  if (fwrite(steps, 4, numSteps, file) != numSteps || fclose(file) != 0)
    abort();
}

static void onSystemCall(uint64_t plugin, unsigned thread, int64_t number,
                         uint64_t starts, uint64_t a2, uint64_t a3, uint64_t a4,
                         uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8) {
  if (number != kMarker)
    return;
  isRecording = starts != 0;
  if (!isRecording)
    save();
  ++call;
  numBlocks = numSteps = 0;
}

int qemu_plugin_install(uint64_t plugin, const void *info, int argc,
                        char **argv) {
  if (argc != 1 || strncmp(argv[0], "out=", 4) != 0)
    return 1;
  path = strdup(argv[0] + 4);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, onTranslation);
  qemu_plugin_register_vcpu_syscall_cb(plugin, onSystemCall);
  return 0;
}
