//! The lessons that the page offers.

pub struct Lesson {
    pub title: &'static str,
    pub summary: &'static str,
    pub text: &'static str,
}

pub const LESSONS: &[Lesson] = &[];
