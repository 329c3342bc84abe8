use super::*;

fn parse(text: &str) -> Result<(Table, Warnings)> {
    let mut warnings = Warnings::new();
    let table = Table::parse(text, None, &Progress::default(), &mut warnings)?;
    Ok((table, warnings))
}

fn column(text: &str, name: &str) -> Vec<f64> {
    let (table, _) = parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let columns = table.columns();
    let column = columns.iter().find(|column| column.name == name).unwrap_or_else(|| panic!("{text}: no {name}"));
    (0..table.len()).map(|row| column.get(row)).collect()
}

fn refusal(text: &str) -> String {
    parse(text).err().unwrap_or_else(|| panic!("{text} was accepted")).to_string()
}

#[test]
fn the_headers_of_other_programs_say_where_the_coordinates_are() {
    let texts = [
        "\"p\",\"Points:0\",\"Points:1\",\"Points:2\"\n1,1.5,2,3\n2,4,5,6\n",
        "nodenumber,  x-coordinate,  y-coordinate,  z-coordinate\n1, 1.5E+00, 2, 3\n2, 4, 5, 6\n",
        "id,x_m,y_m,z_m\n1,1.5,2,3\n2,4,5,6\n",
        "id,x,y,z\r\n1,1.5,2,3\r\n2,4,5,6\r\nTotal,5.5,7,9\r\n",
        "time,x,y,z\ns,m,m,m\n1,1.5,2,3\n2,4,5,6\n",
        "\"x\" \"y\" \"z\"\n\"1\" 1.5 2 3\n\"2\" 4 5 6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,3\n\"2\",4,5,6\n",
        "Point,Northing,Easting,Height,Code\n1,2,1.5,3,oak\n2,5,4,6,\"wall, north\"\n",
        "% id X [m] Y [m] Z [m]\n1 1.5 2 3\n2 4 5 6 # checked\n",
        "x\t\ty\t\tz\n1.5\t\t2\t\t3\n4\t\t5\t\t6\n",
        "1.5\t2\t\t3\n4\t\t5\t6\n",
        "name,x,y,z\n#1,1.5,2,3\n# a remark\npipe 6\",4,5,6\n",
        "A title with x y z in it\n1.5 2 3\n4 5 6\n",
    ];
    for text in texts {
        assert_eq!([column(text, "x"), column(text, "y"), column(text, "z")], [[1.5, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    }
}

#[test]
fn names_that_are_not_understood_are_refused_unless_there_is_no_choice() {
    for text in ["Messung,Rechts,Hoch,Tiefe\n1,2,3,4\n", "id,x,y\n1,2,3\n", "Nr Rechts Hoch Tiefe\n1 2 3 4\n2 3 4 5\n"]
    {
        assert!(refusal(text).contains("which columns are x, y and z"), "{text}");
    }
    let (table, warnings) = parse("Rechts;Hoch;Tiefe\n1;2;3\n").unwrap();
    assert_eq!(table.rows, [1.0, 2.0, 3.0]);
    assert!(warnings[0].contains("Rechts"));
}

#[test]
fn a_gap_neither_loses_a_column_nor_shifts_a_row() {
    for gap in ["", "NA"] {
        let values = column(&format!("x,y,z,t\n1,2,3,{gap}\n4,5,6,7\n"), "t");
        assert!(values[0].is_nan() && values[1] == 7.0);
    }
    for text in ["x\ty\tz\tt\n\t2\t3\t7\n4\t5\t6\t8\n", "\t2\t3\t7\n4\t5\t6\t8\n"] {
        assert!(column(text, "x")[0].is_nan());
        assert_eq!(column(text, "y"), [2.0, 5.0]);
    }
    assert!(column("1 2 3\n-nan(ind) 1.#QNAN -1.#IND\n", "z")[1].is_nan());
}

#[test]
fn thousands_are_told_from_fractions_or_the_cell_is_named() {
    assert_eq!(column("x,y,z,n\n1.5,2,3,950\n4,5,6,\"1,200\"\n", "n"), [950.0, 1200.0]);
    assert_eq!(column("x,y,z\n\"1,234.5\",2,3\n\"1,200\",5,6\n", "x"), [1234.5, 1200.0]);
    assert_eq!(column("x;y;z\n1.234,5;2;3\n1.200;5;6\n", "x"), [1234.5, 1200.0]);
    assert_eq!(column("x;y;z\n1,234;2;3\n1,200;5;6\n", "x"), [1.234, 1.2]);
    assert_eq!(column("x;y;z\n1 234,5;2;3\n", "x"), [1234.5]);
    assert!(refusal("x,y,z\n1,2,3\n\"1,200\",5,6\n").contains("line 3 has `1,200`"));
    assert!(refusal("x;y;z\n1,5;2;1.200\n").contains("line 2 has `1.200`"));
}

#[test]
fn rows_that_do_not_fit_are_named() {
    assert!(refusal("1 2 3 10 20 30\n4 5 6").contains("cut short: line 2"));
    assert!(refusal("x,y,z\n1.5,2,3\n1,200.5,2,3\n").contains("line 3 has more cells"));
    assert!(refusal("x,y,z\n1,5,2,5,3,5\n").contains("decimal marks"));
    assert!(refusal("1,oops,3\n4,5,6\n").contains("line 1"));
    assert!(parse("1 2 3 7\n4 5 6\n7 8 9 1\n").unwrap().0.losses[0].starts_with("1 rows"));
}

#[test]
fn columns_keep_different_names() {
    let (table, _) = parse("x,y,z,Temp (min),Temp (max),Wind (m/s),n,n,note\n1,2,3,4,5,6,7,8,ok\n").unwrap();
    assert_eq!(table.names, ["x", "y", "z", "Temp_(min)", "Temp_(max)", "Wind", "n", "n_2"]);
    assert!(table.losses[0].contains("`note`"));
}

#[test]
fn a_table_reads_the_same_in_any_dialect() {
    let random = &mut fastrand::Rng::with_seed(13);
    for _ in 0..300 {
        let separator = *random.choice(&[";", "\t", ",", " ", ", "]).unwrap();
        let line_end = *random.choice(&["\n", "\r\n", "\r"]).unwrap();
        let decimal_mark = if !separator.contains(',') && random.bool() { "," } else { "." };
        let mut names = ["id", "x", "y", "z", "wear"];
        random.shuffle(&mut names);
        let rows: Vec<[f64; 5]> = (0..4).map(|_| [(); 5].map(|()| f64::from(random.i32(-9999..9999)) / 4.0)).collect();

        let mut lines =
            vec![names.map(|name| if random.bool() { name.to_uppercase() } else { name.into() }).join(separator)];
        for row in &rows {
            lines.push(row.map(|value| value.to_string().replace('.', decimal_mark)).join(separator));
        }
        lines.insert(random.usize(1..=lines.len()), String::new());
        if random.bool() {
            lines.insert(0, "Survey of 3 May 2020".into());
        }
        let text = lines.join(line_end);
        let index = names.iter().position(|name| *name == "y").unwrap();
        assert_eq!(column(&text, "y"), rows.iter().map(|row| row[index]).collect::<Vec<_>>(), "{text}");
    }
}
