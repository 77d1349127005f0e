import { useEffect, useState } from "react";

const euros = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });

export default function Product() {
  const [product, setProduct] = useState();
  useEffect(() => {
    fetch(`/api${location.pathname}`)
      .then((reply) => reply.json())
      .then(setProduct);
  }, []);
  if (!product) return <p>Loading…</p>;
  // Only the style sheet says which of the three amounts is to be paid.
  return (
    <main>
      <h1>{product.name}</h1>
      <img src={`/photos${location.pathname}.jpg`} alt="" />
      <p className="price">
        <span className="x1">{euros.format(product.price - 3)}</span>
        <span className="x2">{euros.format(product.price + 10)}</span>
        <span className="x3">{euros.format(product.price)}</span>
      </p>
      <button>Add to cart</button>
    </main>
  );
}
