//! One file for each service, and the registry that lists them.

/// Declares each module and registers its `SPEC`.
macro_rules! backends {
    ($(mod $name:ident;)*) => {
        $(mod $name;)*

        pub static REGISTRY: &[&crate::Spec] = &[$(&$name::SPEC),*];
    };
}

backends! {
    mod desktop;
    mod terminal;
    mod ntfy;
    mod slack;
    mod discord;
    mod file;
}
