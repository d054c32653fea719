//! Clients of the web.

use super::last_name;
use crate::effects::UNKNOWN;
use crate::effects::options::{Options, among};
use crate::effects::walker::Walker;

const CURL_FILES: &str = "-d --data --data-binary --data-urlencode --json -F --form -H --header";
const CURL_FLAGS: &str = "-o --output --output-dir -T --upload-file -D --dump-header -c --cookie-jar \
    --url -X --request -u --user -A --user-agent -e --referer -b --cookie -m --max-time -w \
    --write-out -x --proxy -K --config -r --range -C --retry --retry-delay --retry-max-time \
    --connect-timeout --data-raw --cacert --cert --key --resolve --noproxy --unix-socket \
    --limit-rate --max-redirs --form-string --oauth2-bearer";
const WGET_FLAGS: &str = "-O --output-document -o -P --directory-prefix -i --input-file -T --timeout \
    -t --tries -U --user-agent --header --post-data --post-file --body-file --method --user";

impl Walker {
    pub(super) fn client(&mut self, name: &str, arguments: &[String]) -> bool {
        match name {
            "curl" => self.curl(&Options::parse(arguments, &format!("{CURL_FILES} {CURL_FLAGS}"))),
            "wget" => {
                let options = Options::parse(arguments, WGET_FLAGS);
                self.read_all(&options.values("--post-file --body-file"));
                let folder = options.value("-P --directory-prefix").unwrap_or(".");
                let listed = options.has("-i --input-file").then_some(UNKNOWN);
                for address in options.operands.iter().copied().chain(listed) {
                    self.fetch(address);
                    match options.value("-O --output-document") {
                        Some(file) => self.write(file),
                        None if options.has("--spider") => {}
                        None => self.write(&format!("{folder}/{}", last_name(address))),
                    }
                }
            }
            _ if among(name, "http https xh httpie httpx aria2c lynx w3m links elinks") => {
                let options = Options::parse(arguments, "-o --output -a --auth");
                let is_method = |word: &&&str| word.bytes().all(|byte| byte.is_ascii_uppercase());
                match options.operands.iter().find(|word| !is_method(word)) {
                    Some(file) if self.locate(file).is_file() => self.read(file),
                    Some(port) if port.starts_with(':') => self.fetch(&format!("localhost{port}")),
                    Some(address) => self.fetch(address),
                    None => {}
                }
                options.operands.iter().for_each(|item| self.attachment(item));
                options.value("-o --output").inspect(|file| self.write(file));
            }
            _ => return false,
        }
        true
    }

    fn curl(&mut self, options: &Options) {
        options.values(CURL_FILES).iter().for_each(|value| self.attachment(value));
        self.read_all(&options.values("-T --upload-file"));
        let folder = std::path::Path::new(options.value("--output-dir").unwrap_or(""));
        let mut files = options.values("-o --output -D --dump-header -c --cookie-jar");
        for address in options.operands.iter().copied().chain(options.values("--url")) {
            self.fetch(address);
            files.extend(options.has("-O --remote-name").then(|| last_name(address)));
        }
        files.iter().for_each(|file| self.write(&folder.join(file).to_string_lossy()));
    }

    /// `@file`, `name=@file;type=…` or `name=<file`.
    fn attachment(&mut self, value: &str) {
        if let Some((_, file)) = value.split_once(['@', '<']) {
            self.read(file.split(';').next().unwrap_or(file));
        }
    }

    pub fn fetch(&mut self, address: &str) {
        match address.strip_prefix("file://") {
            Some(file) => {
                let file = percent_encoding::percent_decode_str(file).decode_utf8_lossy();
                // On Windows the drive comes after a slash.
                self.read(file.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&file));
            }
            None => self.effects.fetches.push(address.into()),
        }
    }
}
