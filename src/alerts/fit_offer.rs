//! Narrows an offer for a channel that shows less than others do, so that nobody agrees to what they cannot see.

use hookhail_channels::Offer;
use hookhail_channels::text::{Limit, cut, join};

pub(super) const TOO_LONG: &str = "a phone would cut the request short";
const SHORTEN_BY: usize = 50;

/// The whole offer, or else only its `refusal` with the request's start and the reason. `None` if it has
/// no refusal. A button that is left out takes its token with it.
pub(super) fn fit_offer(
    offer: &Offer,
    refusal: Option<usize>,
    shows_whole: impl Fn(&Offer) -> bool,
) -> Option<Offer> {
    if shows_whole(offer) {
        return Some(offer.clone());
    }
    let refusal = offer.choices.get(refusal?)?;
    let (request, reason) = match offer.choices.iter().find(|choice| *choice != refusal) {
        Some(consent) => {
            (offer.request.as_str(), format!("{} only at the terminal: {TOO_LONG}.", consent.label))
        }
        // Consent is withheld already, and the last paragraph says why.
        None => {
            let (request, reason) = offer.request.rsplit_once("\n\n")?;
            (request, reason.to_owned())
        }
    };
    let mut room = request.len();
    while room > 0 {
        room = (room * 3 / 4).saturating_sub(SHORTEN_BY);
        let request = join([cut(request, Limit::Bytes(room)).as_str(), &reason], "\n\n");
        let narrowed = Offer { request, choices: vec![refusal.clone()] };
        if shows_whole(&narrowed) {
            return Some(narrowed);
        }
    }
    None
}
