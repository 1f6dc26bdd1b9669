//! The C library's `libm`, as far as the program's dependencies call it.
//!
//! Loading the shared one takes a tenth of a short run's memory, whether it is called or not. With
//! these defined, the linker drops it.

macro_rules! in_rust {
    ($($name:ident($($argument:ident),*)),*) => {$(
        // SAFETY: it has the signature and the meaning of the C function of its name.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),*) -> f64 {
            libm::$name($($argument),*)
        }
    )*};
}

in_rust!(exp(x), hypot(x, y), log(x), pow(x, y), sin(x));
