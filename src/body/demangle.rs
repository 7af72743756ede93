//! Function names as their authors wrote them.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

/// The Rust or C++ name that `symbol` stands for, if it is mangled.
pub fn demangle(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new())
}

/// The Rust or C++ name of `symbol` without its parameters and result, if it is mangled.
pub fn demangle_path(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new().no_params().no_return_type())
}

/// What messages call the function with this symbol.
pub fn readable_name(symbol: &str) -> Cow<'_, str> {
    demangle(symbol).map_or(symbol.into(), Cow::from)
}

/// What a heading calls the function with this symbol.
pub fn function_title(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| format!("@{symbol}"))
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    // Rust goes first, since its legacy names are also valid C++ ones.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    // Without the prefix, a C function named `f` would come out as the type `float`.
    if !symbol.trim_start_matches('_').starts_with('Z') {
        return None;
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_change() {
        assert_eq!(demangle("_ZN3geo4areaEii").unwrap(), "geo::area(int, int)");
        assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE").unwrap(), "core::fmt::write");
        assert_eq!(demangle("f"), None);
        assert_eq!(demangle("Zoom"), None);
    }
}
