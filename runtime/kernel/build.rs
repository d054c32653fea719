#[path = "../embed.rs"]
mod embed;

fn main() -> std::io::Result<()> {
    println!("cargo::rustc-env=DDA_HOST={}", std::env::var("TARGET").unwrap_or_default());
    embed::embed(&[("rust/src", "dda_guest")])
}
