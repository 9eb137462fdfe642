"""What the screened classifiers share: screening, quadrature and the temperature."""
