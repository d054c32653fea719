//! Programs that pack and unpack. What an archive holds is not looked at.

use crate::effects::options::{Options, among};
use crate::effects::reach::Filter;
use crate::effects::walker::Walker;

impl Walker {
    pub(super) fn archiver(&mut self, name: &str, arguments: &[String]) -> bool {
        match name {
            "tar" | "bsdtar" => self.tar(arguments),
            "zip" => {
                let excluded = arguments.iter().position(|word| word == "-x");
                let (arguments, exclude) = arguments.split_at(excluded.unwrap_or(arguments.len()));
                let options = Options::parse(arguments, "");
                let max_depth = (!options.has("-r")).then_some(0);
                let filter = Filter { exclude: exclude.to_vec(), max_depth, ..Filter::default() };
                options.operands_after(1).iter().for_each(|file| self.read_below(file, &filter));
                options.operands.first().inspect(|archive| self.write(archive));
            }
            "unzip" => {
                let options = Options::parse(arguments, "-d");
                if !options.has("-l -t -Z") {
                    options.operands.first().inspect(|archive| self.read(archive));
                    if !options.has("-p -c") {
                        self.write(options.value("-d").unwrap_or("."));
                    }
                }
            }
            _ if among(name, "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd") => {
                let options = Options::parse(arguments, "-o");
                for file in options.operands.iter().filter(|_| !options.has("-l -t")) {
                    self.read(file);
                    if !options.has("-c --stdout -k --keep") && !name.ends_with("zstd") {
                        self.remove(file);
                    }
                }
                options.value("-o").inspect(|file| self.write(file));
            }
            _ => return false,
        }
        true
    }

    fn tar(&mut self, arguments: &[String]) {
        let mut arguments = arguments.to_vec();
        if let Some(letters) = arguments.first_mut().filter(|word| !word.starts_with('-')) {
            letters.insert(0, '-');
        }
        let options = Options::parse(&arguments, "-f --file -C --directory --exclude -T");
        let archive = options.value("-f --file").unwrap_or("-");
        let folder = options.value("-C --directory").unwrap_or(".");
        let within = |file: &str| std::path::Path::new(folder).join(file).display().to_string();
        if options.has("-c -r -u --create --append --update") {
            let mut filter = Filter::default();
            filter.exclude.extend(options.values("--exclude").into_iter().map(Into::into));
            filter.exclude.extend(options.has("--exclude-vcs").then(|| ".git".into()));
            options.operands.iter().for_each(|file| self.read_below(&within(file), &filter));
            self.write(archive);
        } else if options.has("-x --extract") {
            self.read(archive);
            if !options.has("-O --to-stdout") {
                self.write(folder);
                options.operands.iter().for_each(|member| self.write(&within(member)));
            }
        }
    }
}
