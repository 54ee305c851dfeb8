//! .NET's `DateTime` and `TimeSpan`, which count ticks of 100 ns.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use serde::Serializer;

use super::primitive::Primitive;
use crate::codec::{Node, ParseError, Parsed, Wire};

const SECOND: i64 = 10_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// A length of time, written like `1.02:03:04.5000000`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSpan {
    ticks: i64,
}

impl TimeSpan {
    /// From units of 100 ns.
    pub const fn from_ticks(ticks: i64) -> Self {
        Self { ticks }
    }

    fn parse(text: &str) -> Option<Self> {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (days, clock) = match text.split_once('.') {
            Some((days, clock)) if !days.contains(':') => (number(days, days.len(), 0..=i64::MAX)?, clock),
            _ => (0, text),
        };
        let time = clock_ticks(clock).filter(|_| (8..=16).contains(&clock.len()))?;
        let ticks = i128::from(days) * i128::from(DAY) + i128::from(time);
        Some(Self { ticks: (sign * ticks).try_into().ok()? })
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, time) = ((self.ticks / DAY).abs(), (self.ticks % DAY).abs());
        if self.ticks < 0 {
            f.write_str("-")?;
        }
        if days > 0 {
            write!(f, "{days}.")?;
        }
        write_clock(time, f)?;
        if time % SECOND > 0 { write!(f, ".{:07}", time % SECOND) } else { Ok(()) }
    }
}

/// A moment, written like `2026-03-04T05:06:07.5Z`. One given with an offset is kept as UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DateTime {
    /// Since the start of the year 1.
    ticks: i64,
    is_utc: bool,
}

impl DateTime {
    fn parse(text: &str) -> Option<Self> {
        let (date, time) = text.split_once('T').unwrap_or((text, "00:00"));
        let mut parts = date.splitn(3, '-');
        let year = number(parts.next()?, 4, 1..=9999)?;
        let month = number(parts.next()?, 2, 1..=12)? as usize;
        let months = month_lengths(year);
        let day = number(parts.next()?, 2, 1..=months[month - 1])?;
        let days = days_before(year) + months[..month - 1].iter().sum::<i64>() + day - 1;

        let (clock, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
        let offset = match zone.split_at_checked(1) {
            None | Some(("Z", "")) => 0,
            Some(("+", offset)) if offset.len() == 5 => clock_ticks(offset)?,
            Some(("-", offset)) if offset.len() == 5 => -clock_ticks(offset)?,
            Some(_) => return None,
        };
        let ticks = days * DAY + clock_ticks(clock)? - offset;
        (0..days_before(10_000) * DAY).contains(&ticks).then_some(Self { ticks, is_utc: !zone.is_empty() })
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let days = self.ticks / DAY;
        let mut year = days / 366 + 1;
        while days_before(year + 1) <= days {
            year += 1;
        }
        let (months, mut month, mut day) = (month_lengths(year), 0, days - days_before(year));
        while day >= months[month] {
            day -= months[month];
            month += 1;
        }
        write!(f, "{year:04}-{:02}-{:02}T", month + 1, day + 1)?;
        write_clock(self.ticks % DAY, f)?;
        f.write_str(format!(".{:07}", self.ticks % SECOND).trim_end_matches('0').trim_end_matches('.'))?;
        f.write_str(if self.is_utc { "Z" } else { "" })
    }
}

fn days_before(year: i64) -> i64 {
    let past = year - 1;
    past * 365 + past / 4 - past / 100 + past / 400
}

fn month_lengths(year: i64) -> [i64; 12] {
    let february = days_before(year + 1) - days_before(year) - 365 + 28;
    [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

fn number(text: &str, digits: usize, range: RangeInclusive<i64>) -> Option<i64> {
    let is_plain = text.len() == digits && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|number| is_plain && range.contains(number))
}

/// Reads `hh:mm[:ss[.fraction]]`.
fn clock_ticks(text: &str) -> Option<i64> {
    let mut parts = text.splitn(3, ':');
    let (hours, minutes) = (number(parts.next()?, 2, 0..=23)?, number(parts.next()?, 2, 0..=59)?);
    let seconds = parts.next().unwrap_or("00");
    let (seconds, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
    number(fraction, fraction.len(), 0..=i64::MAX)?;
    let fraction: i64 = format!("{fraction:0<7.7}").parse().ok()?;
    Some(hours * HOUR + minutes * MINUTE + number(seconds, 2, 0..=59)? * SECOND + fraction)
}

fn write_clock(ticks: i64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{:02}:{:02}:{:02}", ticks / HOUR, ticks % HOUR / MINUTE, ticks % MINUTE / SECOND)
}

macro_rules! written_as_text {
    ($($ty:ident $form:literal)*) => {$(
        impl FromStr for $ty {
            type Err = ParseError;

            fn from_str(text: &str) -> Parsed<Self> {
                Self::parse(text).ok_or_else(|| ParseError::new(format_args!("expected {}, got {text:?}", $form)))
            }
        }

        impl Wire for $ty {
            fn read(node: Node<'_>) -> Parsed<Self> {
                let parsed = node.text().and_then(Self::parse);
                parsed.or(node.is_blank().then(Self::default)).ok_or_else(|| node.expected($form))
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl Primitive for $ty {
            fn canonical(&self, out: &mut Vec<u8>) {
                self.ticks.canonical(out);
            }

            fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }

        serde_through_wire!($ty);
    )*};
}
written_as_text!(TimeSpan "a time span like 1.02:03:04.5" DateTime "a date like 2026-03-04T05:06:07Z");
