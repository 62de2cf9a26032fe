//! Visual Studio formats a launch as `kernel << <grid, block >> > ()`, which nvcc accepts and clang does not.

use regex::bytes::{Captures, Regex};

/// The source with each launch's brackets joined and every other token in its place, if any were apart.
pub(crate) fn joined(source: &[u8]) -> Option<Vec<u8>> {
    let launch = Regex::new(
        r#"(?-u)"(?:[^"\\\n]|\\.)*"|operator\s*<<|(?<open><[ \t]*<[ \t]*<)(?<sizes>[^;]*?)(?<close>>[ \t]*>[ \t]*>)(?<call>\s*\()"#,
    );
    let join = |found: &Captures| match (found.name("open"), found.name("close")) {
        (Some(open), Some(close)) => {
            let [open, close] = [format!("{:<1$}", "<<<", open.len()), format!("{:>1$}", ">>>", close.len())];
            [open.as_bytes(), &found["sizes"], close.as_bytes(), &found["call"]].concat()
        }
        _ => found[0].to_vec(),
    };
    let joined = launch.expect("the pattern is valid").replace_all(source, join);
    (joined != source).then(|| joined.into_owned())
}

#[cfg(test)]
mod tests {
    use super::joined;

    #[test]
    fn only_launches_are_joined() {
        assert_eq!(joined(b"k << <a >> 1, b >> > (x);").unwrap(), b"k <<< a >> 1, b  >>> (x);");
        assert_eq!(joined(b"k<<<a, b>>>(x); puts(\"k << <1, 1 >> > ()\");"), None);
        assert_eq!(joined(b"friend S &operator<< <A<B<T> > >(S &, T);"), None);
    }
}
