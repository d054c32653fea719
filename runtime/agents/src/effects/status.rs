//! What an exit status proves. Calls of dda are named by their place in the list of them.

#[derive(Clone, Default)]
pub struct Status {
    /// These ran and succeeded, if the status is 0.
    pub proven: Vec<usize>,
    /// These ran and succeeded, if the shell goes on at all.
    pub certain: Vec<usize>,
    /// The status is never 0.
    pub fails: bool,
    /// The shell never goes on.
    pub exits: bool,
}

impl Status {
    pub fn failure() -> Self {
        Self { fails: true, ..Self::default() }
    }

    /// `self; next`
    pub fn then(mut self, next: Self) -> Self {
        if self.exits {
            return self;
        }
        let proven = [self.certain.as_slice(), &next.proven].concat();
        self.certain.extend(next.certain);
        Self { proven, certain: self.certain, ..next }
    }

    /// `self && next`
    pub fn and(mut self, next: Self) -> Self {
        self.proven.extend(next.proven);
        Self { fails: self.fails || next.fails, ..self }
    }

    /// `self || next`
    pub fn or(self, next: Self) -> Self {
        match (self.fails, next.fails) {
            (true, _) => next,
            (false, true) if next.exits => Self { certain: self.proven.clone(), ..self },
            (false, true) => self,
            (false, false) => Self::default(),
        }
    }

    /// Under `set -e`.
    pub fn or_exit(self) -> Self {
        Self { certain: self.proven.clone(), exits: self.fails, ..self }
    }

    /// As the parent of a subshell sees it.
    pub fn of_child(self) -> Self {
        Self { certain: Vec::new(), exits: false, ..self }
    }
}
