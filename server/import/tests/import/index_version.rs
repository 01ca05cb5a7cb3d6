#[path = "../../build/fingerprint.rs"]
mod fingerprint;

use fingerprint::code_of;

#[test]
fn the_index_version_follows_the_code_and_not_what_is_said_about_it() {
    let plain = code_of("fn limit() -> u32 { 8 }\nfn name() -> &'static str { \"a // b\" }").unwrap();
    let commented = "//! Limits.\n\n/// Why.\nfn limit() -> u32 {\n    // Because.\n    8\n}\n/// More.\nfn name() -> &'static str { \"a // b\" }\n\
                     #[cfg(test)]\nmod tests { fn more() {} }";

    assert_eq!(code_of(commented).unwrap(), plain);
    assert_ne!(code_of(&commented.replace('8', "9")).unwrap(), plain);
    assert_ne!(code_of(&commented.replace("// b", "// c")).unwrap(), plain);
}
