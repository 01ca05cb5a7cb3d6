//! Which other sites may show the viewer in a frame.

use std::str::FromStr;
use url::Url;

/// An origin as a content security policy names it. Its port may be `*`, but its host may not.
#[derive(Clone)]
pub struct FrameOrigin(String);

impl FromStr for FrameOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "give an origin with no path, such as https://hub.example.com or http://localhost:*";
        let (origin, any_port) = text.strip_suffix(":*").map_or((text, ""), |origin| (origin, ":*"));
        let url = Url::parse(origin).map_err(|_| EXPECTED)?;
        let origin = url.origin().ascii_serialization();
        // Anything else could end the directive, or is no host that a policy can name.
        let is_plain =
            |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
        let is_origin = matches!(url.scheme(), "http" | "https")
            && url.as_str().strip_suffix('/') == Some(&origin)
            && url.host_str().is_some_and(is_plain)
            && (any_port.is_empty() || url.port().is_none());
        if is_origin { Ok(Self(origin + any_port)) } else { Err(EXPECTED) }
    }
}

/// The directive of the content security policy.
pub fn frame_ancestors(origins: &[FrameOrigin]) -> String {
    let names: Vec<_> = origins.iter().map(|origin| origin.0.as_str()).collect();
    format!("frame-ancestors {}", if names.is_empty() { "'none'".to_owned() } else { names.join(" ") })
}
