"""The way from any source of cards to a `CardSet`, and back.

1. `layouts` tells what a source is, and `sources` opens it as trees.
2. A `folder` of listed files, a `server` or one file has its definitions in the JSON format. In
   `sheets` and `mapped` files they stand anywhere, and `cells` puts them in that format.
3. So every source becomes `Contents`: definitions as they are written, each with its node.
4. `fields` checks each of them, and `assembly` links them up.
5. `export` writes changes at those nodes. `saving` writes a whole game afresh.
"""
