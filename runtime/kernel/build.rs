#[path = "../embed.rs"]
mod embed;

fn main() -> std::io::Result<()> {
    embed::embed(&[("rust/src", "dda_guest")])
}
