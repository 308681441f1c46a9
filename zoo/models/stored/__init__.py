"""Earlier releases' networks, frozen: only what users' saved models and runs need. Nothing else imports them."""
