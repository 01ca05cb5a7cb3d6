//! Reduces Rust source to what decides its behaviour.

use proc_macro2::{Delimiter, LexError, TokenStream, TokenTree};

/// The tokens, without comments, documentation, layout and the module of tests at the end.
pub fn code_of(source: &str) -> Result<String, LexError> {
    let source = source.split_once("\n#[cfg(test)]\nmod tests").map_or(source, |(code, _)| code);
    let mut code = String::new();
    write(source.parse()?, &mut code);
    Ok(code)
}

fn write(tokens: TokenStream, code: &mut String) {
    for token in tokens {
        let TokenTree::Group(group) = token else {
            code.push_str(&format!("{token} "));
            continue;
        };
        let first = group.stream().into_iter().next();
        let is_doc = matches!(first, Some(TokenTree::Ident(name)) if name == "doc");
        if is_doc && group.delimiter() == Delimiter::Bracket {
            // The lexer turns a doc comment into an attribute, whose opening has been written already.
            code.truncate(code.trim_end_matches(['#', '!', ' ']).len());
            if !code.is_empty() {
                code.push(' ');
            }
        } else {
            code.push_str(&format!("{:?} ", group.delimiter()));
            write(group.stream(), code);
            code.push_str("End ");
        }
    }
}
