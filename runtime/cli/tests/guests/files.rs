//! Ordinary file work with std, below the folder `ROOT`. The same source runs natively, and the two
//! must print the same.

use std::fs::{self, File};
use std::io::{IoSliceMut, Read, Result, Seek, SeekFrom, Write};

fn show<T: std::fmt::Debug>(what: &str, result: Result<T>) {
    println!("{what}: {:?}", result.map_err(|error| error.kind()));
}

fn names(folder: &str) -> Result<Vec<String>> {
    let mut names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
        .collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn main() -> Result<()> {
    std::env::set_current_dir(std::env::var("ROOT").unwrap_or("/tmp".into()))?;
    show("mkdir -p", fs::create_dir_all("a/b/c"));
    show("mkdir again", fs::create_dir("a"));
    show("mkdir without parent", fs::create_dir("x/y"));
    show("write", fs::write("a/f", "hello world"));
    show("create new", File::create_new("a/f").map(drop));
    show("read a folder", fs::read("a"));
    show("write a folder", fs::write("a", ""));
    show("through a file", fs::read("a/f/g"));
    show("file with slash", fs::read("a/f/"));
    show("dots", fs::read_to_string("a/./b/../f"));

    let mut file = File::options().read(true).write(true).open("a/f")?;
    show("seek end", file.seek(SeekFrom::End(-5)));
    show("overwrite", file.write_all(b"there"));
    show("seek before start", file.seek(SeekFrom::Current(-100)));
    show("seek past end", file.seek(SeekFrom::Start(14)));
    show("leave a hole", file.write_all(b"!"));
    show("with the hole", fs::read("a/f"));
    file.rewind()?;
    let (mut first, mut second) = ([0; 3], [0; 4]);
    show(
        "vectored",
        file.read_vectored(&mut [IoSliceMut::new(&mut first), IoSliceMut::new(&mut second)]),
    );
    show("position", file.stream_position().map(|position| (position, first, second)));
    show(
        "truncate",
        file.set_len(5).and_then(|()| file.sync_all()).and_then(|()| fs::read_to_string("a/f")),
    );
    show(
        "append",
        File::options()
            .append(true)
            .open("a/f")?
            .write_all(b"+")
            .and_then(|()| fs::read_to_string("a/f")),
    );
    show(
        "write when opened to read",
        File::open("a/f")?.write(b"x").map_err(|_| std::io::ErrorKind::Other.into()),
    );
    show("copy", fs::copy("a/f", "a/g"));

    show("rename over a file", fs::rename("a/g", "a/f"));
    show("rename onto itself", fs::rename("a/f", "a/f"));
    show("rename file over folder", fs::rename("a/f", "a/b"));
    show("rename folder over file", fs::rename("a/b", "a/f"));
    show("rename into itself", fs::rename("a", "a/b/c/d"));
    show("rename folder", fs::rename("a/b", "moved").and_then(|()| names("moved/c/..")));
    // Rust has no kind for this error on WASI, so its words are compared.
    let not_empty = |error: std::io::Error| Ok(error.to_string().contains("Directory not empty"));
    show("rename over a full folder", fs::rename("a", "moved").map(|()| false).or_else(not_empty));
    show("rename nothing", fs::rename("nothing", "x"));
    show("rmdir a full folder", fs::remove_dir("a").map(|()| false).or_else(not_empty));
    show("rmdir a file", fs::remove_dir("a/f"));
    show("unlink a folder", fs::remove_file("a"));
    show("unlink", fs::remove_file("a/f").and_then(|()| fs::exists("a/f")));
    let mut kept = String::new();
    show(
        "read after unlink",
        file.rewind().and_then(|()| file.read_to_string(&mut kept)).map(|_| kept),
    );

    for number in 0..700 {
        fs::write(format!("a/a rather long name {number}"), "")?;
    }
    show("many", names("a").map(|names| names.len()));
    show(
        "delete while listing",
        fs::read_dir("a")?
            .try_for_each(|entry| fs::remove_file(entry?.path()))
            .and_then(|()| names("a")),
    );
    show("rm -r", fs::remove_dir_all("moved").and_then(|()| names(".")));
    Ok(())
}
