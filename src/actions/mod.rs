//! Steps that several commands take. Unlike the layers below, they talk to the person at the terminal.

pub mod approval;
