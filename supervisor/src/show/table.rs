//! Columns that line up on a terminal, whatever script their text is in.

use aumos_amp::text;
use unicode_width::UnicodeWidthStr;

/// Lines up `rows` in columns under `header`. No cell can drive the terminal, or leave its line.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let escaped = rows.into_iter().map(|row| row.map(|cell| text::line(&cell)));
    let rows: Vec<[String; N]> = std::iter::once(header.map(String::from)).chain(escaped).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));

    let padded = |(cell, width): (&String, usize)| format!("{cell}{}  ", " ".repeat(width - cell.width()));
    let line = |row: &[String; N]| row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned() + "\n";
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wide_character_takes_two_columns_and_an_accent_none() {
        let rows = [["삼성전자", "1"], ["Nestle\u{301}", "2"]].map(|row| row.map(String::from));
        assert_eq!(super::table(["NAME", "N"], rows), "NAME      N\n삼성전자  1\nNestle\u{301}    2\n");
    }
}
