/* fiber_swap_registers(save, target) pushes what the ABI says a callee must keep, stores the stack
 * pointer at `save`, and pops the same from `target`. Both stacks have the same layout there, so
 * one set of unwind rules holds throughout. fiber_entry is a new fiber's outermost frame.
 *
 * This object has no property note, so the library is not marked as fit for shadow stacks. */

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

#if defined(__x86_64__)

function fiber_swap_registers
.irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\register, 0
.endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
.irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\register
.endr
    ret
end fiber_swap_registers

/* An unwinder looks up the byte before a return address, so the entry is not the first. */
function fiber_base
    .cfi_undefined %rip
    nop
    .globl fiber_entry
    .hidden fiber_entry
fiber_entry:
    mov %rbx, %rdi
    call *%r12
    ud2
end fiber_base

#elif defined(__aarch64__)

.macro save first, second, offset
    stp \first, \second, [sp, #\offset]
    .cfi_rel_offset \first, \offset
    .cfi_rel_offset \second, \offset + 8
.endm

.macro restore first, second, offset
    ldp \first, \second, [sp, #\offset]
    .cfi_restore \first
    .cfi_restore \second
.endm

.macro each_pair action
    \action x19, x20, 0
    \action x21, x22, 16
    \action x23, x24, 32
    \action x25, x26, 48
    \action x27, x28, 64
    \action x29, x30, 80
    \action d8, d9, 96
    \action d10, d11, 112
    \action d12, d13, 128
    \action d14, d15, 144
.endm

function fiber_swap_registers
    sub sp, sp, #160
    .cfi_adjust_cfa_offset 160
    each_pair save
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    each_pair restore
    add sp, sp, #160
    .cfi_adjust_cfa_offset -160
    ret
end fiber_swap_registers

function fiber_base
    .cfi_undefined x30
    nop
    .globl fiber_entry
    .hidden fiber_entry
fiber_entry:
    mov x0, x20
    blr x19
    brk #0
end fiber_base

#else
#error "rouse runs on x86-64 and aarch64"
#endif

    .section .note.GNU-stack, "", %progbits
