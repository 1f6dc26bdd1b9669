//! What a C library would do before and after `main`, for the programs that link none.

use core::ffi::{CStr, c_char};

use crate::syscall::syscall;

/// Defines a bare program's entry point. It calls `$main` with the arguments and the environment,
/// each as an iterator over `&'static CStr`, and exits with the status that it returns.
#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    ($main:path) => {
        #[expect(unsafe_code, reason = "there is no runtime to start the program")]
        mod entry_point {
            use core::arch::naked_asm;

            /// Hands the kernel's stack on. On x86-64 the call also aligns it as a function expects.
            // SAFETY: no libc is linked, so nothing else has this name. It sets only the first argument.
            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            extern "C" fn _start() -> ! {
                #[cfg(target_arch = "x86_64")]
                naked_asm!("mov rdi, rsp", "call {}", sym enter);
                #[cfg(target_arch = "aarch64")]
                naked_asm!("mov x0, sp", "b {}", sym enter);
                #[cfg(target_arch = "arm")]
                naked_asm!("mov r0, sp", "b {}", sym enter);
                #[cfg(target_arch = "riscv64")]
                naked_asm!("mv a0, sp", "tail {}", sym enter);
            }

            unsafe extern "C" fn enter(stack: *const *const core::ffi::c_char) -> ! {
                // SAFETY: it is the kernel's stack.
                let [mut arguments, mut environment] = unsafe { $crate::internal::words(stack) };
                $crate::internal::exit($main(&mut arguments, &mut environment))
            }

            /// With `-Cpanic=immediate-abort`, as `dist` builds, a panic is a trap and never comes here.
            #[panic_handler]
            fn abort(_: &core::panic::PanicInfo<'_>) -> ! {
                $crate::internal::exit(101)
            }
        }
    };
}

/// The program's arguments, and its environment.
///
/// # Safety
///
/// `stack` must be where the kernel left the stack pointer. It has the number of arguments, then
/// their pointers and the environment's, each list ending in a null.
pub unsafe fn words(stack: *const *const c_char) -> [impl Iterator<Item = &'static CStr>; 2] {
    // SAFETY: that is the layout, and it stays until the process ends.
    let lists = unsafe { [stack.add(1), stack.add(stack.read().addr() + 2)] };
    lists.map(|list| {
        (0..)
            // SAFETY: the null stops the iterator within the list.
            .map(move |index| unsafe { list.add(index).read() })
            .take_while(|string| !string.is_null())
            // SAFETY: the kernel has terminated each, and nothing changes them.
            .map(|string| unsafe { CStr::from_ptr(string) })
    })
}

/// Ends the process.
pub fn exit(status: u8) -> ! {
    loop {
        // SAFETY: no memory is passed.
        let _ = unsafe { syscall!(exit_group, status) };
    }
}
