"""The one reader of split modules, whoever made them: the names that splitting gives, frames and suspend points."""
