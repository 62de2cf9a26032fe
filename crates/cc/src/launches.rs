//! Visual Studio formats a launch as `kernel << <grid, block >> > ()`, which nvcc accepts and clang does not.

use regex::bytes::{Captures, Regex};

/// The source with such brackets joined and every other token in its place, if any were apart. Those that
/// close three templates mean the same either way.
pub(crate) fn joined(source: &[u8]) -> Option<Vec<u8>> {
    let piece = Regex::new(
        r#"(?x-u)
          //.* | /\*(?s:.*?)\*/ | '(?:[^'\\\n]|\\.\w*)' | operator\s*(?:<<|>>)
        | \b(?:u8|[uUL])?R"\w*\((?s:.*?)\)\w*" | "(?:[^"\\\n]|\\(?s:.))*"
        | (?<open><<[\ \t]+<) | (?<close>>>[\ \t]+>)"#,
    );
    let join = |found: &Captures| match (found.name("open"), found.name("close")) {
        (Some(open), _) => format!("{:<1$}", "<<<", open.len()).into_bytes(),
        (_, Some(close)) => format!("{:>1$}", ">>>", close.len()).into_bytes(),
        _ => found[0].to_vec(),
    };
    let joined = piece.expect("the pattern is valid").replace_all(source, join);
    (joined != source).then(|| joined.into_owned())
}

#[cfg(test)]
mod tests {
    use super::joined;

    #[test]
    fn only_brackets_are_joined() {
        assert_eq!(joined(b"k << <a >> 1, b >> > (x);").unwrap(), b"k <<< a >> 1, b  >>> (x);");
        assert_eq!(joined(b"'\"' << <// \"\n>> > \"").unwrap(), b"'\"' <<< // \"\n >>> \"");
        assert_eq!(joined(b"k<<<a, b>>>(\"<< <\", R\"x(\"\n<< <)x\"); /* << < */"), None);
        assert_eq!(joined(b"friend S &operator<< <T>(S &, T);"), None);
    }
}
