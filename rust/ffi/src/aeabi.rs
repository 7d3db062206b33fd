//! On Arm, LLVM calls `__aeabi_memcpy` and its kin, which Zephyr's minimal C library lacks. These
//! forward to the standard functions, and stay private to the library's object.

core::arch::global_asm!(
    r#"
    .irp align, , 4, 8
    .set __aeabi_memcpy\align, memcpy
    .set __aeabi_memmove\align, memmove
    .endr

    .pushsection .text.__aeabi_memset, "ax", %progbits
    .p2align 2
    .irp align, , 4, 8
    .thumb_func
    __aeabi_memclr\align:
    .endr
        movs r2, #0
    .irp align, , 4, 8
    .thumb_func
    __aeabi_memset\align:
    .endr
        // These take (to, size, byte), and memset (to, byte, size).
        mov r3, r1
        mov r1, r2
        mov r2, r3
        // A plain branch cannot reach far enough on Cortex-M0.
        ldr r3, =memset
        bx r3
    .pool
    .popsection
    "#
);
