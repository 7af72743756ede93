//! Function names as their authors wrote them.

/// The Rust or C++ name that `symbol` stands for, if it is mangled.
pub fn demangle(symbol: &str) -> Option<String> {
    // Rust goes first, since its legacy names are also valid C++ ones.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    // Without the prefix, a C function named `f` would come out as the type `float`.
    let mangled = Some(symbol).filter(|it| it.trim_start_matches('_').starts_with('Z'))?;
    cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok()
}

/// The same, or else the name as IR spells it.
pub fn function_title(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| format!("@{symbol}"))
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
