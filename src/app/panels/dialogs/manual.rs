//! The manual's pages, from the same Markdown as in `docs`.

use crate::widgets::{buttons, theme};
use egui::text::{LayoutJob, TextFormat};
use egui::{FontId, Ui};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

const PAGES: [(&str, &str); 7] = [
    ("The window", include_str!("../../../../docs/window.md")),
    ("Surfaces", include_str!("../../../../docs/surfaces.md")),
    ("Flow", include_str!("../../../../docs/flow.md")),
    ("Flythrough", include_str!("../../../../docs/flythrough.md")),
    ("Formats", include_str!("../../../../docs/formats.md")),
    ("Commands", include_str!("../../../../docs/commands.md")),
    ("Methods", include_str!("../../../../docs/methods.md")),
];

/// Gathers text until a block ends, and then shows it.
struct Typesetter<'a> {
    ui: &'a mut Ui,
    text: LayoutJob,
    /// The innermost is the last.
    fonts: Vec<FontId>,
    cells: Vec<LayoutJob>,
    /// For each open list, the number of its next item if it has numbers.
    lists: Vec<Option<u64>>,
}

impl Typesetter<'_> {
    fn write(&mut self, text: &str, font: Option<FontId>) {
        let font = font.or(self.fonts.last().cloned()).unwrap_or(FontId::proportional(theme::TEXT));
        let format = TextFormat {
            line_height: Some(1.45 * font.size.max(theme::TEXT)),
            ..TextFormat::simple(font, self.ui.visuals().text_color())
        };
        self.text.append(text, 0.0, format);
    }

    fn end_block(&mut self) {
        if !self.text.is_empty() {
            self.ui.add(egui::Label::new(std::mem::take(&mut self.text)).wrap().selectable(true));
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { level, .. } => {
                self.ui.add_space(theme::GAP);
                self.fonts.push(theme::bold(if level == HeadingLevel::H1 { 20.0 } else { theme::TITLE_TEXT }));
            }
            Tag::Emphasis | Tag::Strong | Tag::TableHead => self.fonts.push(theme::bold(theme::TEXT)),
            Tag::CodeBlock(_) => self.fonts.push(FontId::monospace(12.0)),
            // Pictures are left out, with their captions.
            Tag::Image { .. } => self.end_block(),
            Tag::List(first) => {
                self.end_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number =
                    self.lists.last_mut().and_then(|next| std::mem::replace(next, next.map(|number| number + 1)));
                self.write(&number.map_or("•  ".into(), |number| format!("{number}.  ")), None);
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        if matches!(tag, TagEnd::Heading(_) | TagEnd::Emphasis | TagEnd::Strong | TagEnd::TableHead | TagEnd::CodeBlock)
        {
            self.fonts.pop();
        }
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::Item => self.end_block(),
            TagEnd::Image => self.text = LayoutJob::default(),
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::TableCell => self.cells.push(std::mem::take(&mut self.text)),
            TagEnd::TableHead | TagEnd::TableRow => {
                self.ui.columns(self.cells.len(), |columns| {
                    for (column, cell) in columns.iter_mut().zip(self.cells.drain(..)) {
                        column.vertical(|ui| ui.add(egui::Label::new(cell).wrap().selectable(true)));
                    }
                });
                self.ui.add(egui::Separator::default().spacing(0.0));
            }
            _ => {}
        }
    }
}

fn typeset(ui: &mut Ui, markdown: &str) {
    ui.spacing_mut().item_spacing = egui::vec2(4.0 * theme::GAP, 2.0 * theme::GAP);
    let mut page =
        Typesetter { ui, text: LayoutJob::default(), fonts: Vec::new(), cells: Vec::new(), lists: Vec::new() };
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(tag) => page.start(tag),
            Event::End(tag) => page.end(tag),
            Event::Text(text) => page.write(&text, None),
            Event::Code(code) => page.write(&code, Some(FontId::monospace(12.0))),
            Event::SoftBreak => page.write(" ", None),
            _ => {}
        }
    }
}

pub fn show(ui: &mut Ui, page: &mut usize) {
    let room = super::room(ui, egui::vec2(780.0, 720.0));
    ui.set_width(room.x);
    super::title(ui, "Manual");
    let names: Vec<_> = PAGES.iter().map(|(name, _)| *name).enumerate().collect();
    buttons::tabs(ui, room.x, page, &names);
    let height = room.y - 2.0 * theme::ROW;
    let pages =
        egui::ScrollArea::vertical().id_salt(*page).auto_shrink(false).max_height(height).min_scrolled_height(height);
    pages.show(ui, |ui| typeset(ui, PAGES[*page].1));
}
