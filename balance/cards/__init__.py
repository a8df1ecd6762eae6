"""The chemistry card game: cards build matters, matters react, and some do damage."""
