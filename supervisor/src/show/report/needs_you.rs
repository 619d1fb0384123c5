//! What needs the investor: the orders that are theirs to answer or to place, and all else that `status` lists.

use aumos_fund::{OrderSet, OrderState};
use aumos_service::Attention;

use super::html::{Html, html};
use super::{excerpt, message};
use crate::show::figures;

pub fn needs_you(damage: Option<Html>, attention: &[Attention], orders: &[OrderSet]) -> Html {
    let others = attention.iter().filter(|item| !item.is_waiting_order()).map(|item| {
        let whose = item.instance.as_ref().map(|name| html!("<b>{}</b>: ", name));
        html!(
            r#"<article class="notice words">{}{}</article>"#,
            whose.unwrap_or_default(),
            message(&excerpt(&item.message))
        )
    });
    let all: Vec<Html> = damage.into_iter().chain(orders.iter().map(pending)).chain(others).collect();
    super::section(all, "Nothing needs you.")
}

fn pending(set: &OrderSet) -> Html {
    let rows = set.orders.iter().map(|order| {
        let approved = set.answer.trades.iter().find(|trade| trade.order_id == order.order_id);
        html!(
            r#"<tr><td>{}<td>{}<td class="figure">{}<td class="figure">{}{}</tr>"#,
            order.side,
            order.asset,
            figures::percent(order.from_weight),
            figures::percent(Some(order.target_weight)),
            approved
                .map(|trade| html!(r#"<td class="figure">{}"#, figures::number(trade.quantity)))
                .unwrap_or_default(),
        )
    });

    let next = match set.state {
        OrderState::Waiting => {
            html!("Until {}: <code>aumos-supervisor orders approve {}</code>", figures::minute(set.lapses_at), set.id)
        }
        _ => html!("Place these with your broker, sells first, and then import your holdings again."),
    };
    html!(
        r#"<article class="notice"><h3>{} by {} on {} <span class="tag {}">{}</span></h3><p class="words">{}</p><div class="wide"><table>
<tr><th>Side<th>Asset<th class="figure">From<th class="figure">To{}</tr>{}</table></div>
<p class="soft id">{}</p></article>"#,
        set.action,
        set.instance,
        set.portfolio,
        set.state,
        set.state,
        excerpt(&set.conclusion),
        // Orders have quantities only once they are approved.
        if set.answer.trades.is_empty() { Html::default() } else { html!(r#"<th class="figure">Quantity"#) },
        Html::from_iter(rows),
        next,
    )
}
